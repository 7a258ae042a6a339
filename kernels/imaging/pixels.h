// Where a call is within a stack of frames, and how it reads a pixel of any type.

enum { PIXEL_UINT8, PIXEL_UINT16, PIXEL_INT16, PIXEL_FLOAT };  // as PixelType
enum { PIXEL_THREADS = 256 };
enum { SITE_REACH = 2 };  // the farthest neighbour that a body may ask for

typedef struct {
  Index count;
  int rows;
  int columns;
} LaunchShape;

typedef struct {
  Index index;
  Index row;  // counted through the whole stack
  int x, y;
  int rows, columns;  // of a frame
  bool inner;         // known to be SITE_REACH from the left and right edges
  bool valid;
} PixelSite;

// A body's first parameter is a Where. The CPU's loops hand over the place itself; a GPU thread
// gets the extent and finds its place in it.
#if ON_GPU
typedef LaunchShape Where;
typedef float4 Quad;

FUNCTION PixelSite locate_item(Where where) {
  PixelSite at = {0};
  at.index = (Index)GROUP * PIXEL_THREADS + THREAD;
  at.valid = at.index < where.count;
  return at;
}

FUNCTION PixelSite locate_pixel(Where where) {
  const uint across = (where.columns + PIXEL_THREADS - 1) / PIXEL_THREADS;
  const uint row = GROUP / across;
  const int x = (GROUP - row * across) * PIXEL_THREADS + THREAD;
  const PixelSite at = {(Index)row * where.columns + x,
                        row,
                        x,
                        (int)(row % where.rows),
                        where.rows,
                        where.columns,
                        false,
                        x < where.columns};
  return at;
}

typedef struct {
  uint frame;
  int x, y;
} TileCorner;

/// This group's corner, when groups cover each frame with tiles of the given size.
FUNCTION TileCorner locate_tile(int rows, int columns, int tile_rows, int tile_columns) {
  const uint across = (columns + tile_columns - 1) / tile_columns;
  const uint down = (rows + tile_rows - 1) / tile_rows;
  const uint band = GROUP / across;
  const TileCorner tile = {band / down, (int)(GROUP % across) * tile_columns,
                           (int)(band % down) * tile_rows};
  return tile;
}
#else
typedef PixelSite Where;

FUNCTION PixelSite locate_item(Where where) { return where; }
FUNCTION PixelSite locate_pixel(Where where) { return where; }
#endif

/// The index of a nearby pixel; beyond the frame, of the nearest one inside it.
FUNCTION Index neighbour(PixelSite at, int dx, int dy) {
  const int down = clamp(at.y + dy, 0, at.rows - 1) - at.y;
  const int along = at.inner ? dx : clamp(at.x + dx, 0, at.columns - 1) - at.x;
  return at.index + (Index)down * at.columns + along;
}

FUNCTION float load_pixel(GLOBAL const void* pixels, int type, Index at) {
  if (type == PIXEL_UINT8) return ((GLOBAL const uchar*)pixels)[at];
  if (type == PIXEL_UINT16) return ((GLOBAL const ushort*)pixels)[at];
  if (type == PIXEL_INT16) return ((GLOBAL const short*)pixels)[at];
  return ((GLOBAL const float*)pixels)[at];
}

FUNCTION int bytes_of(int type) { return type == PIXEL_UINT8 ? 1 : type == PIXEL_FLOAT ? 4 : 2; }

/// Compiles the statement for each value of `type`, so that no load in it waits behind a branch.
#define WITH_CONSTANT_TYPE(variable, statement)                      \
  UNROLL for (int type = PIXEL_UINT8; type <= PIXEL_FLOAT; ++type) { \
    if (type == (variable)) (statement);                             \
  }

/// Ties go to even. Adding 1.5·2^23 drops the fraction, which is faster than rint on GPUs and on
/// SSE2; it is exact below 2^22.
FUNCTION float nearest_integer(float value) { return (value + 0x1.8p23F) - 0x1.8p23F; }

KERNEL void convert_to_float(Where where, GLOBAL const void* in, GLOBAL float* out, int type) {
  const PixelSite at = locate_item(where);
  if (at.valid) out[at.index] = load_pixel(in, type, at.index);
}
