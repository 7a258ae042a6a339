// Correlation with a rectangle of taps. Convolution arrives here with its taps already reversed.

enum { BORDER_ZERO, BORDER_REPLICATE, BORDER_REFLECT, BORDER_WRAP };  // as Border

/// out(x, y) = Σ tap(i, j) · in(x + i - left, y + j - above)
typedef struct {
  int rows, columns;  // of a frame
  int type;
  int border;
  int width, height;  // of the kernel
  int left, above;    // taps before its centre
} ConvolveJob;

/// The sample that stands for position `at` of a line, however far outside; -1 for a zero.
FUNCTION int border_index(int at, int size, int border) {
  while ((uint)at >= (uint)size) {
    if (border == BORDER_ZERO) return -1;
    if (border == BORDER_REPLICATE) return at < 0 ? 0 : size - 1;
    const int wrapped = at < 0 ? at + size : at - size;
    at = border == BORDER_WRAP ? wrapped : size - 1 - wrapped;
  }
  return at;
}

enum { STRIP = 16, STRIP_TAPS = 16 };

/// sums[i] += Σ taps[k] · window[i + k] for i < length, k < count. Both must be constants, so that
/// everything stays in registers. On the CPU the sums and the window hold vectors.
FUNCTION void accumulate_strip(ANY(float*) sums, int length, ANY(const float*) window,
                               const float* taps, int count) {
  // In the window's order, so that each of its values needs a register only briefly.
  UNROLL for (int j = 0; j < length + count - 1; ++j) {
    UNROLL for (int k = 0; k < count; ++k) {
      if (j >= k && j - k < length) sums[j - k] += taps[k] * window[j];
    }
  }
}

// Small square kernels on floats: a thread takes a strip of one column straight from memory.

enum { SMALL_THREADS = 128, SMALL_ROWS = 8, SMALL_SIZE = 7 };

typedef struct {
  float by_column[SMALL_SIZE * SMALL_SIZE];
} SmallTaps;

// Any other kernel: a group stages a tile for one block of taps at a time, and a thread takes a
// strip of one row. The rows of taps are padded to a multiple of STRIP_TAPS.

enum { TILE_THREADS = 256, TILE_ROWS = 32, TILE_COLUMNS = 128 };
enum { BLOCK_ROWS = 16, BLOCK_COLUMNS = 64 };

#if ON_GPU
typedef struct {
  int x, y;
  int width, height;
} PixelBox;

FUNCTION bool is_inside(PixelBox region, ConvolveJob job) {
  return region.x >= 0 && region.x + region.width <= job.columns && region.y >= 0 &&
         region.y + region.height <= job.rows;
}

FUNCTION void convolve_column(GLOBAL const float* RESTRICT frame, int x, int y, float* sums,
                              ConvolveJob job, const SmallTaps* taps, int size, bool inner) {
  int starts[SMALL_ROWS + SMALL_SIZE - 1];  // of the rows; negative for zeros
  UNROLL for (int j = 0; j < SMALL_ROWS + size - 1; ++j) {
    starts[j] = (inner ? y + j : border_index(y + j, job.rows, job.border)) * job.columns;
  }
  UNROLL for (int i = 0; i < size; ++i) {
    const int column = inner ? x : border_index(x + i, job.columns, job.border);
    float window[SMALL_ROWS + SMALL_SIZE - 1];
    UNROLL for (int j = 0; j < SMALL_ROWS + size - 1; ++j) {
      GLOBAL const float* at = frame + (starts[j] + column);
      window[j] = inner ? at[i] : (starts[j] | column) < 0 ? 0 : *at;
    }
    accumulate_strip(sums, SMALL_ROWS, window, taps->by_column + i * size, size);
  }
}

FUNCTION void convolve_small(GLOBAL const float* RESTRICT in, GLOBAL float* RESTRICT out,
                             ConvolveJob job, const SmallTaps* taps, int size) {
  const TileCorner tile = locate_tile(job.rows, job.columns, SMALL_ROWS, SMALL_THREADS);
  if (tile.x + THREAD >= job.columns) return;
  const Index frame = (Index)tile.frame * job.rows * job.columns;
  const int x = tile.x + THREAD - job.left;
  const int y = tile.y - job.above;
  float sums[SMALL_ROWS] = {0};
  const PixelBox region = {x, y, size, SMALL_ROWS + size - 1};
  if (is_inside(region, job)) {
    convolve_column(in + frame, x, y, sums, job, taps, size, true);
  } else {
    convolve_column(in + frame, x, y, sums, job, taps, size, false);
  }
  out += frame + (Index)tile.y * job.columns + tile.x + THREAD;
  UNROLL for (int j = 0; j < SMALL_ROWS; ++j) {
    if (tile.y + j < job.rows) out[(Index)j * job.columns] = sums[j];
  }
}

#define CONVOLVE_SMALL(size)                                                        \
  GROUP_KERNEL(SMALL_THREADS)                                                       \
  void convolve_##size(GLOBAL const float* RESTRICT in, GLOBAL float* RESTRICT out, \
                       ConvolveJob job, SmallTaps taps) {                           \
    convolve_small(in, out, job, &taps, size);                                      \
  }
CONVOLVE_SMALL(3)
CONVOLVE_SMALL(5)
CONVOLVE_SMALL(7)

// An odd number of quads a row, so that the rows of a warp fall in different banks.
enum { TILE_PITCH = (int)TILE_COLUMNS + BLOCK_COLUMNS + 4, TILE_SPANS = TILE_PITCH / 32 };

/// A warp copies whole rows. All loads of a row come first, to be in flight together.
FUNCTION void stage_rows(GLOBAL const void* RESTRICT in, int type, Index frame, PixelBox region,
                         ConvolveJob job, LOCAL float* staged, bool inner) {
  const int lane = THREAD % 32;
  int columns[TILE_SPANS];  // negative for zeros
  UNROLL for (int s = 0; s < TILE_SPANS; ++s) {
    const int i = s < TILE_COLUMNS / 32 ? 32 * s + lane : min(32 * s + lane, region.width - 1);
    columns[s] = inner ? region.x + i : border_index(region.x + i, job.columns, job.border);
  }
  _Pragma("unroll 2") for (int j = THREAD / 32; j < region.height; j += TILE_THREADS / 32) {
    const int row = inner ? region.y + j : border_index(region.y + j, job.rows, job.border);
    const Index line = frame + max(row, 0) * job.columns;
    float values[TILE_SPANS];
    UNROLL for (int s = 0; s < TILE_SPANS; ++s) {
      values[s] = load_pixel(in, type, line + (inner ? columns[s] : max(columns[s], 0)));
    }
    UNROLL for (int s = 0; s < TILE_SPANS; ++s) {
      staged[j * TILE_PITCH + 32 * s + lane] = inner || (row | columns[s]) >= 0 ? values[s] : 0;
    }
  }
}

FUNCTION void stage_tile(GLOBAL const void* RESTRICT in, Index frame, PixelBox region,
                         ConvolveJob job, LOCAL float* staged) {
  if (is_inside(region, job)) {
    WITH_CONSTANT_TYPE(job.type, stage_rows(in, type, frame, region, job, staged, true));
  } else {
    WITH_CONSTANT_TYPE(job.type, stage_rows(in, type, frame, region, job, staged, false));
  }
}

FUNCTION void unpack(Quad quad, float* values) {
  values[0] = quad.x;
  values[1] = quad.y;
  values[2] = quad.z;
  values[3] = quad.w;
}

FUNCTION void accumulate_rows(float* sums, LOCAL const Quad* staged,
                              GLOBAL const Quad* RESTRICT taps, int tap_pitch, int height,
                              int count) {
  KEEP_ROLLED for (int j = 0; j < height; ++j) {
    float window[STRIP + STRIP_TAPS];
    float row[STRIP_TAPS];
    UNROLL for (int q = 0; q < (STRIP + STRIP_TAPS) / 4; ++q) {
      if (4 * q < count) unpack(taps[q], row + 4 * q);
      if (4 * q < STRIP + count - 1) unpack(staged[q], window + 4 * q);
    }
    accumulate_strip(sums, STRIP, window, row, count);
    staged += TILE_PITCH / 4;
    taps += tap_pitch / 4;
  }
}

/// Padding the taps with zeros would be simpler, but would spread a NaN beyond the kernel.
FUNCTION void accumulate_block(float* sums, LOCAL const float* staged,
                               GLOBAL const float* RESTRICT taps, int tap_pitch, int width,
                               int height) {
  KEEP_ROLLED for (int i = 0; i < width; i += STRIP_TAPS) {
    LOCAL const Quad* from = (LOCAL const Quad*)(staged + i);
    GLOBAL const Quad* by = (GLOBAL const Quad*)(taps + i);
#define TAPS(count)                                            \
  case (count):                                                \
    accumulate_rows(sums, from, by, tap_pitch, height, count); \
    break;
#define FOUR_TAP_COUNTS(first) TAPS(first) TAPS(first + 1) TAPS(first + 2) TAPS(first + 3)
    switch (min(width - i, (int)STRIP_TAPS)) {
      FOUR_TAP_COUNTS(1) FOUR_TAP_COUNTS(5) FOUR_TAP_COUNTS(9) FOUR_TAP_COUNTS(13)
    }
  }
}

GROUP_KERNEL(TILE_THREADS)
void convolve_tiles(GLOBAL const void* RESTRICT in, GLOBAL const float* RESTRICT taps,
                    GLOBAL float* RESTRICT out, ConvolveJob job) {
  SHARED float staged[(TILE_ROWS + BLOCK_ROWS - 1) * TILE_PITCH];
  const TileCorner tile = locate_tile(job.rows, job.columns, TILE_ROWS, TILE_COLUMNS);
  const Index frame = (Index)tile.frame * job.rows * job.columns;
  const int tap_pitch = (job.width + STRIP_TAPS - 1) / STRIP_TAPS * STRIP_TAPS;
  LOCAL float* strip = staged + THREAD % 32 * TILE_PITCH + THREAD / 32 * STRIP;
  float sums[STRIP] = {0};
  for (int j = 0; j < job.height; j += BLOCK_ROWS) {
    for (int i = 0; i < job.width; i += BLOCK_COLUMNS) {
      const int width = min(job.width - i, (int)BLOCK_COLUMNS);
      const int height = min(job.height - j, (int)BLOCK_ROWS);
      const PixelBox region = {tile.x + i - job.left, tile.y + j - job.above,
                               TILE_COLUMNS + width - 1, TILE_ROWS + height - 1};
      stage_tile(in, frame, region, job, staged);
      BARRIER();
      accumulate_block(sums, strip, taps + j * tap_pitch + i, tap_pitch, width, height);
      BARRIER();
    }
  }
  // Back through the tile, so that a warp stores consecutive pixels.
  UNROLL for (int i = 0; i < STRIP; ++i) strip[i] = sums[i];
  BARRIER();
  const int x = THREAD % TILE_COLUMNS;
  out += frame + (Index)tile.y * job.columns + tile.x + x;
  UNROLL for (int k = 0; k < STRIP; ++k) {
    const int y = THREAD / TILE_COLUMNS * STRIP + k;
    if (tile.x + x < job.columns && tile.y + y < job.rows) {
      out[(Index)y * job.columns] = staged[y * TILE_PITCH + x];
    }
  }
}
#endif
