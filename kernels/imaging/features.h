// Turns a pair of images into the 16-bit integers that are matched. Integer costs can be summed in
// any order, and the sums here have a fixed order, so every device finds the same disparities.

/// Of the finite values in part of an image.
typedef struct {
  float count;
  float mean;
  float scatter;  // Σ (value - mean)²
  float low;
  float high;
  float slopes;  // Σ |horizontal gradient|
} PixelMoments;

// Part k of a row holds every ROW_PARTS-th pixel from k. A CPU call takes all parts, as a vector.
enum { ROW_PARTS = 32, PARTS_PER_CALL = ON_GPU ? 1 : ROW_PARTS, MERGED_AT_ONCE = 40 };

FUNCTION float finite_or(float value, float otherwise) {
  return fabs(value) < INFINITY ? value : otherwise;
}

/// A pixel of the launch is one call on one row of the image.
KERNEL void measure_rows(Where where, GLOBAL const float* RESTRICT image,
                         GLOBAL PixelMoments* RESTRICT parts, Index first_part, int columns) {
  const PixelSite at = locate_pixel(where);
  if (!at.valid) return;
  GLOBAL const float* line = image + at.row * columns;
  float count[PARTS_PER_CALL], mean[PARTS_PER_CALL], scatter[PARTS_PER_CALL];
  float low[PARTS_PER_CALL], high[PARTS_PER_CALL], slopes[PARTS_PER_CALL];
  for (int k = 0; k < PARTS_PER_CALL; ++k) {
    count[k] = mean[k] = scatter[k] = slopes[k] = 0;
    low[k] = INFINITY;
    high[k] = -INFINITY;
  }
#define EACH_PIXEL(end)                                     \
  for (int first = at.x; first < (end); first += ROW_PARTS) \
    for (int k = 0, x = first; k < min((int)PARTS_PER_CALL, (end)-first); ++k, ++x)
  EACH_PIXEL(columns) {
    count[k] += fabs(line[x]) < INFINITY ? 1.0F : 0.0F;
    mean[k] += finite_or(line[x], 0);
    low[k] = min(low[k], finite_or(line[x], INFINITY));
    high[k] = max(high[k], finite_or(line[x], -INFINITY));
  }
  for (int k = 0; k < PARTS_PER_CALL; ++k) mean[k] /= max(count[k], 1.0F);
  EACH_PIXEL(columns) {
    const float deviation = finite_or(line[x] - mean[k], 0);
    scatter[k] = fma(deviation, deviation, scatter[k]);
  }
  EACH_PIXEL(columns - 2) slopes[k] += finite_or(fabs(line[x + 2] - line[x]), 0);
#undef EACH_PIXEL
  for (int k = 0; k < PARTS_PER_CALL; ++k) {
    const PixelMoments part = {count[k], mean[k], scatter[k], low[k], high[k], slopes[k]};
    parts[first_part + at.row * ROW_PARTS + at.x + k] = part;
  }
}

/// The pairwise variance update of Chan, Golub and LeVeque, which avoids cancellation.
FUNCTION PixelMoments merged(PixelMoments a, PixelMoments b) {
  const float share = b.count / max(a.count + b.count, 1.0F);
  const float gap = b.mean - a.mean;
  const PixelMoments both = {a.count + b.count,
                             fma(gap, share, a.mean),
                             fma(gap * gap, a.count * share, a.scatter + b.scatter),
                             min(a.low, b.low),
                             max(a.high, b.high),
                             a.slopes + b.slopes};
  return both;
}

/// Shortens each list of `length` parts by a factor of MERGED_AT_ONCE.
KERNEL void merge_parts(Where where, GLOBAL const PixelMoments* RESTRICT parts,
                        GLOBAL PixelMoments* RESTRICT fewer, Index length) {
  const PixelSite at = locate_item(where);
  if (!at.valid) return;
  const Index shorter = (length + MERGED_AT_ONCE - 1) / MERGED_AT_ONCE;
  const Index first = at.index % shorter * MERGED_AT_ONCE;
  const int count = min(length - first, (Index)MERGED_AT_ONCE);
  parts += at.index / shorter * length + first;
  PixelMoments sum = parts[0];
  for (int k = 1; k < count; ++k) sum = merged(sum, parts[k]);
  fewer[at.index] = sum;
}

enum {
  FEATURE_INTEGER,   // as it is, less the pair's lowest value
  FEATURE_RANGE,     // the pair's range spread over 16 bits by a power of two
  FEATURE_GRADIENT,  // the horizontal gradient, capped at 3/4 of its mean size in the pair
  FEATURE_STANDARD,  // in standard deviations from the pair's mean
  FEATURE_ROWS,      // in standard deviations from the mean of its own row
};
enum { GRADIENT_CAP = 31, LEVELS_PER_DEVIATION = 512 };

/// feature = (value - offset) · gain
typedef struct {
  float offset;
  float gain;
} FeatureScale;

/// `moments` and `scales` list the left image's rows or frames, then the right one's.
KERNEL void choose_scales(Where where, GLOBAL const PixelMoments* moments,
                          GLOBAL FeatureScale* scales, Index per_image, int feature) {
  const PixelSite at = locate_item(where);
  if (!at.valid) return;
  const Index left = at.index % per_image;
  const PixelMoments all = feature == FEATURE_ROWS
                               ? moments[at.index]
                               : merged(moments[left], moments[left + per_image]);
  FeatureScale scale = {all.low, 1};
  if (feature == FEATURE_RANGE && all.high > all.low) {
    scale.gain = ldexp(1.0F, 15 - ilogb(all.high - all.low));
  } else if (feature == FEATURE_GRADIENT) {
    scale.gain = (float)GRADIENT_CAP * all.count / (0.75F * all.slopes);
  } else if (feature == FEATURE_STANDARD || feature == FEATURE_ROWS) {
    scale.offset = all.mean;
    scale.gain = (float)LEVELS_PER_DEVIATION / sqrt(all.scatter / all.count);
  }
  scale.gain = finite_or(scale.gain, 0);
  scales[at.index] = scale;
}

typedef struct {
  Index first_scale;
  int rows_per_scale;
  int gradient;
  float lowest;  // stored as 0
  float highest;
} FeatureJob;

KERNEL void make_features(Where where, GLOBAL const float* RESTRICT image,
                          GLOBAL const FeatureScale* RESTRICT scales,
                          GLOBAL ushort* RESTRICT features, FeatureJob job) {
  const PixelSite at = locate_pixel(where);
  if (!at.valid) return;
  const FeatureScale scale = scales[job.first_scale + (uint)at.row / job.rows_per_scale];
  const float slope = image[neighbour(at, 1, 0)] - image[neighbour(at, -1, 0)];
  const float level = image[at.index] - scale.offset;
  const float feature = finite_or((job.gradient ? slope : level) * scale.gain, 0);
  features[at.index] = (int)(nearest_integer(clamp(feature, job.lowest, job.highest)) - job.lowest);
}
