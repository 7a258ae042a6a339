// What is done to a map of disparities after matching. NaN marks a rejected pixel.

typedef struct {
  int side;         // as in MatchJob
  float tolerance;  // infinite for no comparison with the other view
  float least_confidence;
} CheckJob;

/// Also rejects pixels whose own value is not finite. `confidence` may be null.
KERNEL void check_matches(Where where, GLOBAL const float* RESTRICT image,
                          GLOBAL const float* RESTRICT own, GLOBAL const float* RESTRICT other,
                          GLOBAL float* RESTRICT confidence, GLOBAL float* RESTRICT out,
                          CheckJob job) {
  const PixelSite at = locate_pixel(where);
  if (!at.valid) return;
  const float disparity = own[at.index];
  const int shift = job.side * (int)nearest_integer(finite_or(disparity, 0));
  const float seen = (other + at.row * at.columns)[clamp(at.x - shift, 0, at.columns - 1)];
  bool kept = (fabs(image[at.index]) < INFINITY) & !(fabs(disparity - seen) > job.tolerance);
  if (confidence) {
    const float certainty = confidence[at.index];
    kept &= certainty >= job.least_confidence;
    confidence[at.index] = kept ? certainty : 0;
  }
  out[at.index] = kept ? disparity : NAN;
}

/// A gap in a row is mostly background that the other camera cannot see, so it takes the smaller
/// disparity of its two ends. Its first pixel fills all of it; `otherwise` is for an empty row.
KERNEL void fill_gaps(Where where, GLOBAL const float* RESTRICT in, GLOBAL float* RESTRICT out,
                      float otherwise) {
  const PixelSite at = locate_pixel(where);
  if (!at.valid) return;
  in += at.row * at.columns;
  out += at.row * at.columns;
  if (!isnan(in[at.x])) {
    out[at.x] = in[at.x];
  } else if (at.x == 0 || !isnan(in[at.x - 1])) {
    int end = at.x;
    while (end < at.columns && isnan(in[end])) ++end;
    const float behind =
        min(at.x > 0 ? in[at.x - 1] : INFINITY, end < at.columns ? in[end] : INFINITY);
    for (int x = at.x; x < end; ++x) out[x] = finite_or(behind, otherwise);
  }
}

FUNCTION float median_of_three(float a, float b, float c) {
  return max(min(a, b), min(max(a, b), c));
}

/// The median of 3×3 pixels. A rejected pixel stays so, and as a neighbour counts as the centre.
KERNEL void median_filter(Where where, GLOBAL const float* RESTRICT in,
                          GLOBAL float* RESTRICT out) {
  const PixelSite at = locate_pixel(where);
  if (!at.valid) return;
  const float centre = in[at.index];
  float highest_low = -INFINITY;
  float lowest_high = INFINITY;
  float middles[3];
  UNROLL for (int row = 0; row < 3; ++row) {
    const float a = finite_or(in[neighbour(at, -1, row - 1)], centre);
    const float b = finite_or(in[neighbour(at, 0, row - 1)], centre);
    const float c = finite_or(in[neighbour(at, 1, row - 1)], centre);
    highest_low = max(highest_low, min(min(a, b), c));
    lowest_high = min(lowest_high, max(max(a, b), c));
    middles[row] = median_of_three(a, b, c);
  }
  const float middle = median_of_three(middles[0], middles[1], middles[2]);
  out[at.index] = isnan(centre) ? NAN : median_of_three(highest_low, middle, lowest_high);
}
