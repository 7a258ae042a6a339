// Blending two images, summing many, and colouring one over another.

typedef struct {
  float alpha;
  float alpha_rest;  // what alpha lost on becoming a float
  float complement;  // 1 - alpha
  int type;
  int aligned;  // whether all three arrays start on a multiple of BLEND_BYTES
  Index count;
} BlendJob;

enum { BLEND_BYTES = 16 };

FUNCTION float blend_floats(float a, float b, BlendJob job) {
  // A weight of zero hides its image, even where that is NaN.
  const float rest = job.complement == 0 ? 0 : job.complement * b;
  return fma(job.alpha, job.alpha == 0 ? 0 : a, rest);
}

/// Rounds as exact arithmetic would, so 0.3 × 5 is a tie although 0.3 is no binary fraction: the
/// distance from the nearest even integer is found to 2^-24, then shrunk so that ties fall back.
FUNCTION int blend_integers(float a, float b, BlendJob job, float lowest, float highest) {
  const float even = (fma(job.alpha, a - b, b) + 0x1.8p24F) - 0x1.8p24F;
  const float beyond = fma(job.alpha_rest, a - b, fma(job.alpha, a - b, b - even));
  const float step = fma(beyond, 1 - 0x1p-21F, 0x1.8p23F) - 0x1.8p23F;
  return (int)clamp(even + step, lowest, highest);
}

FUNCTION uchar blend_uint8(float a, float b, BlendJob job) {
  return blend_integers(a, b, job, 0, 255);
}
FUNCTION ushort blend_uint16(float a, float b, BlendJob job) {
  return blend_integers(a, b, job, 0, 65535);
}
FUNCTION short blend_int16(float a, float b, BlendJob job) {
  return blend_integers(a, b, job, -32768, 32767);
}

FUNCTION void blend_one(GLOBAL const void* a, GLOBAL const void* b, GLOBAL void* out, Index at,
                        BlendJob job) {
  const float first = load_pixel(a, job.type, at);
  const float second = load_pixel(b, job.type, at);
  if (job.type == PIXEL_UINT8) ((GLOBAL uchar*)out)[at] = blend_uint8(first, second, job);
  if (job.type == PIXEL_UINT16) ((GLOBAL ushort*)out)[at] = blend_uint16(first, second, job);
  if (job.type == PIXEL_INT16) ((GLOBAL short*)out)[at] = blend_int16(first, second, job);
  if (job.type == PIXEL_FLOAT) ((GLOBAL float*)out)[at] = blend_floats(first, second, job);
}

#if ON_GPU
typedef union {
  uint4 whole;
  uchar uint8s[16];
  ushort uint16s[8];
  short int16s[8];
  float floats[4];
} Chunk;

FUNCTION Chunk blend_chunk(Chunk a, Chunk b, BlendJob job) {
  Chunk out;
  if (job.type == PIXEL_UINT8) {
    UNROLL for (int i = 0; i < 16; ++i) out.uint8s[i] = blend_uint8(a.uint8s[i], b.uint8s[i], job);
  } else if (job.type == PIXEL_UINT16) {
    UNROLL for (int i = 0; i < 8; ++i) out.uint16s[i] =
        blend_uint16(a.uint16s[i], b.uint16s[i], job);
  } else if (job.type == PIXEL_INT16) {
    UNROLL for (int i = 0; i < 8; ++i) out.int16s[i] = blend_int16(a.int16s[i], b.int16s[i], job);
  } else {
    UNROLL for (int i = 0; i < 4; ++i) out.floats[i] = blend_floats(a.floats[i], b.floats[i], job);
  }
  return out;
}

/// An item is BLEND_BYTES of each array.
KERNEL void blend_chunks(Where where, GLOBAL const void* a, GLOBAL const void* b, GLOBAL void* out,
                         BlendJob job) {
  const Site at = locate_item(where);
  const int values = job.type == PIXEL_UINT8 ? 16 : job.type == PIXEL_FLOAT ? 4 : 8;
  const Index end = (at.index + 1) * values;
  if (job.aligned && end <= job.count) {
    Chunk first, second;
    first.whole = ((GLOBAL const uint4*)a)[at.index];
    second.whole = ((GLOBAL const uint4*)b)[at.index];
    ((GLOBAL uint4*)out)[at.index] = blend_chunk(first, second, job).whole;
  } else {
    for (Index i = end - values; i < min(end, job.count); ++i) blend_one(a, b, out, i, job);
  }
}
#endif

enum { SUM_TERMS = 8 };

/// Up to SUM_TERMS frames of each group, added to that group's frame of the output.
typedef struct {
  Index starts[SUM_TERMS];  // of each term, within its group
  float weights[SUM_TERMS];
  Index group_size;
  int terms;
  int type;
  int overwrite;
} SumJob;

#if ON_GPU
/// A row is a whole frame here.
KERNEL void sum_frames(Where where, GLOBAL const void* in, GLOBAL float* out, SumJob job) {
  const Site at = locate_pixel(where);
  if (!at.valid) return;
  float sum = job.overwrite ? 0 : out[at.index];
  UNROLL for (int k = 0; k < SUM_TERMS; ++k) {
    if (k < job.terms) {
      const float value = load_pixel(in, job.type, at.row * job.group_size + job.starts[k] + at.x);
      sum = fma(job.weights[k], value, sum);
    }
  }
  out[at.index] = sum;
}
#endif

typedef struct {
  float base_low;
  float base_gain;  // to 0…255
  float map_low;
  float map_gain;
  float opacity;
  int base_type;
  int map_type;
  uint colours[256];  // red in the lowest byte
} OverlayJob;

FUNCTION int display_level(float value, float low, float gain) {
  const float level = (value - low) * gain;
  return level > 0 ? (int)nearest_integer(min(level, 255.0F)) : 0;
}

/// Writes a red, a green and a blue frame for each frame.
KERNEL void overlay_frames(Where where, GLOBAL const void* base, GLOBAL const void* map,
                           GLOBAL uchar* out, OverlayJob job) {
  const Site at = locate_pixel(where);
  if (!at.valid) return;
  const float value = load_pixel(map, job.map_type, at.index);
  const float under = load_pixel(base, job.base_type, at.index);
  const float grey = display_level(under, job.base_low, job.base_gain);
  const uint colour = job.colours[display_level(value, job.map_low, job.map_gain)];
  const float opacity = isnan(value) ? 0 : job.opacity;
  const Index red = at.index + 2 * (at.row - at.y) * at.columns;
  UNROLL for (int c = 0; c < 3; ++c) {
    const float over = colour >> 8 * c & 255;
    out[red + (Index)c * at.rows * at.columns] = nearest_integer(fma(opacity, over - grey, grey));
  }
}
