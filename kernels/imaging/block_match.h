// Sums of absolute differences on a GPU. For each disparity a thread slides the window's height
// down one column of a tile, and then its width along a strip of one row. Beyond their edges both
// images repeat the edge pixel.

enum { MATCH_THREADS = 128, MATCH_STRIP = 8, MATCH_ROWS = MATCH_STRIP };
enum { WIDEST_WINDOW = 255 };

/// Narrow windows leave a thread one column; wide ones would waste most of the tile that way.
FUNCTION int match_tile_columns(int window_columns) {
  const int fitting = (MATCH_THREADS + 1 - window_columns) / MATCH_STRIP * MATCH_STRIP;
  return window_columns <= 33 ? fitting : MATCH_THREADS;
}

#if ON_GPU
// One more than a multiple of 32, so that the rows and strips of a warp fall in different banks.
#define MATCH_PITCH(size) (((size) ? MATCH_THREADS : MATCH_THREADS + WIDEST_WINDOW + 1) + 1)

FUNCTION void sum_column(GLOBAL const ushort* RESTRICT own, GLOBAL const ushort* RESTRICT other,
                         uint x, uint partner, int top, int height, MatchJob job, LOCAL uint* sums,
                         int pitch) {
#define ADD_ROW(j, sum)                                              \
  {                                                                  \
    const uint at = clamp(top + (j), 0, job.rows - 1) * job.columns; \
    (sum) = add_distance(own[at + x], other[at + partner], sum);     \
  }
  uint entered = 0;
  uint left = 0;
  UNROLL for (int j = 0; j < height - 1; ++j) ADD_ROW(j, entered);
  UNROLL for (int j = 0; j < MATCH_ROWS; ++j) {
    ADD_ROW(j + height - 1, entered);
    sums[j * pitch] = entered - left;
    ADD_ROW(j, left);
  }
#undef ADD_ROW
}

FUNCTION void advance_strip(PixelSearch* searches, const uint* costs, int index, MatchJob job,
                            bool runner_up) {
  UNROLL for (int i = 0; i < MATCH_STRIP; ++i) {
    advance_search(searches + i, costs[i], index, job, runner_up);
  }
}

/// `size` is the side of a square window, known when compiling, or 0 for the job's window.
FUNCTION void match_tile(GLOBAL const ushort* RESTRICT own, GLOBAL const ushort* RESTRICT other,
                         GLOBAL float* disparity, GLOBAL float* confidence, MatchJob job,
                         LOCAL uint* buffers, int size) {
  const int width = size ? size : job.window_columns;
  const int height = size ? size : job.window_rows;
  const int pitch = MATCH_PITCH(size);
  const int tile_columns = match_tile_columns(width);
  const int staged_columns = size ? MATCH_THREADS : tile_columns + width - 1;
  const TileCorner tile = locate_tile(job.rows, job.columns, MATCH_ROWS, tile_columns);
  const uint frame = tile.frame * job.rows * job.columns;  // 32 bits halve the work on addresses
  const int row = THREAD % MATCH_ROWS;
  const int strip = min(THREAD / MATCH_ROWS * MATCH_STRIP, tile_columns - MATCH_STRIP);

  PixelSearch searches[MATCH_STRIP];
  UNROLL for (int i = 0; i < MATCH_STRIP; ++i) searches[i] = start_search();
  for (int index = 0; index < job.count; ++index) {
    LOCAL uint* sums = buffers + index % 2 * MATCH_ROWS * pitch;  // two, to save a barrier
    for (int first = 0; first < staged_columns; first += MATCH_THREADS) {
      const int x = tile.x + first + THREAD - width / 2;
      const int partner = x - job.side * (job.first + index);
      if (first + THREAD < staged_columns || size) {
        sum_column(own, other, frame + clamp(x, 0, job.columns - 1),
                   frame + clamp(partner, 0, job.columns - 1), tile.y - height / 2, height, job,
                   sums + first + THREAD, pitch);
      }
    }
    BARRIER();
    sums += row * pitch + strip;
    uint costs[MATCH_STRIP] = {0};
    UNROLL for (int i = 0; i < width; ++i) costs[0] += sums[i];
    UNROLL for (int i = 1; i < MATCH_STRIP; ++i) {
      costs[i] = costs[i - 1] + sums[i + width - 1] - sums[i - 1];
    }
    if (!has_partner(tile.x, index, job) || !has_partner(tile.x + tile_columns - 1, index, job)) {
      UNROLL for (int i = 0; i < MATCH_STRIP; ++i) {
        if (!has_partner(tile.x + strip + i, index, job)) costs[i] = NO_COST;
      }
    }
    if (confidence) {
      advance_strip(searches, costs, index, job, true);
    } else {
      advance_strip(searches, costs, index, job, false);
    }
  }
  if (tile.y + row >= job.rows || strip != THREAD / MATCH_ROWS * MATCH_STRIP) return;
  const Index line = frame + (Index)(tile.y + row) * job.columns;
  UNROLL for (int i = 0; i < MATCH_STRIP; ++i) {
    const int x = tile.x + strip + i;
    if (x < job.columns) store_match(searches[i], job, disparity, confidence, line + x);
  }
}

#define MATCH_BLOCKS(name, size)                                                    \
  GROUP_KERNEL(MATCH_THREADS)                                                       \
  void name(GLOBAL const ushort* RESTRICT own, GLOBAL const ushort* RESTRICT other, \
            GLOBAL float* disparity, GLOBAL float* confidence, MatchJob job) {      \
    SHARED uint buffers[2 * MATCH_ROWS * MATCH_PITCH(size)];                        \
    match_tile(own, other, disparity, confidence, job, buffers, size);              \
  }
MATCH_BLOCKS(match_blocks, 0)
MATCH_BLOCKS(match_blocks_5, 5)
MATCH_BLOCKS(match_blocks_11, 11)
#endif
