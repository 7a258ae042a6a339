// Blending two images, summing many, and colouring one over another.

typedef struct {
  float alpha;
  float alpha_rest;  // alpha - (float)alpha
  float complement;  // 1 - alpha
  int saturate;      // only an alpha outside 0…1 needs it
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

/// Rounds half to even as exact arithmetic would: 0.3 × 5 is a tie although 0.3 is inexact in
/// binary. The remainder from the nearest integer, good to 2^-24, is shrunk slightly if that
/// integer is even and stretched if it is odd. An integer n is held as the float 1.5·2^23 + n.
FUNCTION int blend_integers(int a, int b, BlendJob job, int lowest, int highest) {
  const int bias = as_int(0x1.8p23F);
  const float base = as_float(bias + b);
  const float span = as_float(bias + a) - base;
  const float nearest = fma(job.alpha, span, base);
  const float beyond = fma(job.alpha_rest, span, fma(job.alpha, span, base - nearest));
  const float nudge = as_float(as_int(1 - 0x1p-21F) + (as_int(nearest) & 1) * 16);
  const int rounded = as_int(fma(beyond, nudge, nearest));
  return job.saturate ? clamp(rounded, bias + lowest, bias + highest) : rounded;
}

FUNCTION uchar blend_uint8(uchar a, uchar b, BlendJob job) {
  return blend_integers(a, b, job, 0, 255);
}
FUNCTION ushort blend_uint16(ushort a, ushort b, BlendJob job) {
  return blend_integers(a, b, job, 0, 65535);
}
FUNCTION short blend_int16(short a, short b, BlendJob job) {
  return blend_integers(a, b, job, -32768, 32767);
}

FUNCTION void blend_one(GLOBAL const void* a, GLOBAL const void* b, GLOBAL void* out, Index at,
                        BlendJob job) {
#define BLEND_AS(Type, function) \
  ((GLOBAL Type*)out)[at] = function(((GLOBAL const Type*)a)[at], ((GLOBAL const Type*)b)[at], job)
  if (job.type == PIXEL_UINT8) BLEND_AS(uchar, blend_uint8);
  if (job.type == PIXEL_UINT16) BLEND_AS(ushort, blend_uint16);
  if (job.type == PIXEL_INT16) BLEND_AS(short, blend_int16);
  if (job.type == PIXEL_FLOAT) BLEND_AS(float, blend_floats);
}

#if ON_GPU
typedef union {
  uint4 whole;
  uchar uint8s[16];
  ushort uint16s[8];
  short int16s[8];
  float floats[4];
} PixelChunk;

FUNCTION PixelChunk blend_chunk(PixelChunk a, PixelChunk b, BlendJob job) {
  PixelChunk out;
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
  const PixelSite at = locate_item(where);
  const int values = BLEND_BYTES / bytes_of(job.type);
  const Index end = (at.index + 1) * values;
  if (job.aligned && end <= job.count) {
    PixelChunk first, second;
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
FUNCTION float add_terms(float sum, GLOBAL const void* in, int type, Index first,
                         const SumJob* job) {
  float values[SUM_TERMS];
  UNROLL for (int k = 0; k < SUM_TERMS; ++k) {
    values[k] = load_pixel(in, type, first + job->starts[k]);  // unused starts are in range too
  }
  UNROLL for (int k = 0; k < SUM_TERMS; ++k) {
    sum = fma(job->weights[k], k < job->terms ? values[k] : 0, sum);
  }
  return sum;
}

/// A row is a whole frame here.
KERNEL void sum_frames(Where where, GLOBAL const void* in, GLOBAL float* out, SumJob job) {
  const PixelSite at = locate_pixel(where);
  if (!at.valid) return;
  float sum = job.overwrite ? 0 : out[at.index];
  WITH_CONSTANT_TYPE(job.type,
                     sum = add_terms(sum, in, type, at.row * job.group_size + at.x, &job));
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
  const PixelSite at = locate_pixel(where);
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
