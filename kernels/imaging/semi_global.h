// Semi-global matching (Hirschmüller, 2008) along four paths. A pixel is described by a 5×5 census
// signature (Zabih and Woodfill, 1994) in three bytes and its brightness in the fourth.

enum { BRIGHTNESS_PER_DEVIATION = 40, BRIGHTNESS_CAP = 15, EDGE_CONTRAST = 8 };
// Bounded so that the sum of two opposite paths fits a byte; 24 is the highest census cost.
enum { HIGHEST_PATH_COST = 127, HIGHEST_PENALTY = HIGHEST_PATH_COST - 24 - BRIGHTNESS_CAP };
enum { MOST_PATH_DISPARITIES = 2048 };

/// From features in standard deviations around 32767.
KERNEL void describe_pixels(Where where, GLOBAL const ushort* RESTRICT features,
                            GLOBAL uint* RESTRICT descriptions) {
  const PixelSite at = locate_pixel(where);
  if (!at.valid) return;
  const ushort centre = features[at.index];
  uint signature = 0;
  UNROLL for (int k = 0; k < 25; ++k) {
    if (k != 12) signature += signature + (features[neighbour(at, k % 5 - 2, k / 5 - 2)] < centre);
  }
  const int brightness = (centre - 32767) * BRIGHTNESS_PER_DEVIATION / LEVELS_PER_DEVIATION;
  descriptions[at.index] = signature | (uint)clamp(brightness + 128, 0, 255) << 24;
}

#if ON_GPU
typedef uint Byte;  // holds a byte in a whole register
#else
typedef uchar Byte;
#endif

FUNCTION Byte pixel_cost(Byte differing_bits, Byte brightness, Byte other_brightness) {
  return differing_bits + min(abs_diff(brightness, other_brightness), (Byte)BRIGHTNESS_CAP);
}

/// Depth tends to jump where brightness does, so a jump costs half as much there.
FUNCTION Byte jump_penalty(Byte brightness, Byte last_brightness, MatchJob job) {
  const Byte at_edge = max(job.jump_penalty / 2, job.step_penalty);
  return abs_diff(brightness, last_brightness) > EDGE_CONTRAST ? at_edge : (Byte)job.jump_penalty;
}

/// The recurrence L(p, d) = C(p, d) + min(L(q, d), L(q, d ± 1) + P1, min L(q) + P2) − min L(q),
/// where q is the previous pixel, P1 is `step` and P2 is `jump`.
FUNCTION Byte extend_path(Byte cost, Byte same, Byte below, Byte above, Byte least, Byte step,
                          Byte jump) {
  return cost + min((Byte)(min(same, (Byte)(min(below, above) + step)) - least), jump);
}

/// A disparity's final cost, from the sums of its two horizontal and its two vertical paths.
FUNCTION Byte mean_of_sums(Byte along, Byte down) { return (along + down + 1) >> 1; }

// On a GPU a group follows one row or column there and back, with its threads across disparities.
// The rows' sums and the columns' each fill a volume of [pixel][disparity] bytes.

enum { PATH_THREADS = 32, PATH_BATCH = 8, CHOICE_THREADS = 128, CHOICE_BATCH = 32 };

typedef struct {
  Index first_frame;
  Index size;  // of one volume
  int depth;   // bytes per pixel: the count of disparities, rounded up to PATH_THREADS
} Volumes;

#if ON_GPU
/// Returns this thread's least cost. `partners` is the right image's row.
FUNCTION uint extend_paths(uint own, GLOBAL const uint* RESTRICT partners, int x, uint least,
                           uint jump, LOCAL const uchar* last, LOCAL uchar* next,
                           GLOBAL uchar* RESTRICT sums, bool returning, MatchJob job) {
  uint lowest = HIGHEST_PATH_COST;
  for (int first = THREAD; first < job.count; first += PATH_BATCH * PATH_THREADS) {
    uint others[PATH_BATCH], outward[PATH_BATCH];
    UNROLL for (int b = 0; b < PATH_BATCH; ++b) {
      const int k = first + b * PATH_THREADS;
      others[b] = k < job.count ? partners[clamp(x - job.first - k, 0, job.columns - 1)] : 0;
      outward[b] = k < job.count && returning ? sums[k] : 0;
    }
    UNROLL for (int b = 0; b < PATH_BATCH; ++b) {
      const int k = first + b * PATH_THREADS;
      if (k >= job.count) break;
      const uint cost = pixel_cost(popcount((own ^ others[b]) << 8), own >> 24, others[b] >> 24);
      const uint path =
          extend_path(cost, last[k], last[k - 1], last[k + 1], least, job.step_penalty, jump);
      next[k] = path;
      sums[k] = outward[b] + path;
      lowest = min(lowest, path);
    }
  }
  return lowest;
}

GROUP_KERNEL(PATH_THREADS)
void follow_paths(GLOBAL const uint* RESTRICT left, GLOBAL const uint* RESTRICT right,
                  GLOBAL uchar* RESTRICT sums, MatchJob job, Volumes volumes) {
  SHARED uchar paths[2][MOST_PATH_DISPARITIES + 2];
  SHARED uint lowest[2][PATH_THREADS];
  const int line = GROUP % (job.rows + job.columns);
  const Index frame_size = (Index)job.rows * job.columns;
  const Index frame = GROUP / (job.rows + job.columns) * frame_size;
  const bool is_row = line < job.rows;
  const int length = is_row ? job.columns : job.rows;
  left += volumes.first_frame * frame_size + frame;
  right += volumes.first_frame * frame_size + frame;
  sums += frame * volumes.depth + (is_row ? 0 : volumes.size);

  // Equal costs everywhere start a path; the two ends of each list are never chosen.
  for (int k = THREAD; k < job.count + 2; k += PATH_THREADS) {
    paths[0][k] = paths[1][k] = HIGHEST_PATH_COST;
  }
  lowest[0][THREAD] = HIGHEST_PATH_COST;
  uint last_brightness = 0;
  for (int step = 0; step < 2 * length; ++step) {
    BARRIER();
    const int along = step < length ? step : 2 * length - 1 - step;
    const int x = is_row ? along : line - job.rows;
    const int row = (is_row ? line : along) * job.columns;
    const uint own = left[row + x];
    uint least = HIGHEST_PATH_COST;
    UNROLL for (int t = 0; t < PATH_THREADS; ++t) least = min(least, lowest[step % 2][t]);
    // At the turn, a penalty of 0 restarts the path for the opposite direction.
    const uint jump = step == length ? 0 : jump_penalty(own >> 24, last_brightness, job);
    lowest[1 - step % 2][THREAD] =
        extend_paths(own, right + row, x, least, jump, paths[step % 2] + 1, paths[1 - step % 2] + 1,
                     sums + (Index)(row + x) * volumes.depth, step >= length, job);
    last_brightness = own >> 24;
  }
}

/// A thread takes a pixel. The right view reads the left one's costs along a diagonal.
GROUP_KERNEL(CHOICE_THREADS)
void choose_disparities(GLOBAL const uchar* RESTRICT sums, GLOBAL float* disparity,
                        GLOBAL float* confidence, MatchJob job, Volumes volumes) {
  enum { WORDS = CHOICE_BATCH / 4, PIXELS = CHOICE_THREADS + CHOICE_BATCH };
  SHARED uint staged[2][PIXELS][WORDS + 1];
  const TileCorner tile = locate_tile(job.rows, job.columns, 1, CHOICE_THREADS);
  const Index line = ((Index)tile.frame * job.rows + tile.y) * job.columns;
  const bool diagonal = job.side < 0;
  PixelSearch search = start_search();
  for (int first = 0; first < job.count; first += CHOICE_BATCH) {
    UNROLL for (int round = 0; round < PIXELS * WORDS / CHOICE_THREADS; ++round) {
      const int pixel = (round * CHOICE_THREADS + THREAD) / WORDS;
      const int x = clamp(tile.x + pixel + (diagonal ? job.first + first : 0), 0, job.columns - 1);
      GLOBAL const uchar* from = sums + (line + x) * volumes.depth + first + THREAD % WORDS * 4;
      staged[0][pixel][THREAD % WORDS] = *(GLOBAL const uint*)from;
      staged[1][pixel][THREAD % WORDS] = *(GLOBAL const uint*)(from + volumes.size);
    }
    BARRIER();
    for (int k = 0; k < min(job.count - first, (int)CHOICE_BATCH); ++k) {
      const int pixel = THREAD + (diagonal ? k : 0);
      const uint cost = mean_of_sums(((LOCAL const uchar*)staged[0][pixel])[k],
                                     ((LOCAL const uchar*)staged[1][pixel])[k]);
      const bool possible = has_partner(tile.x + THREAD, first + k, job);
      advance_search(&search, possible ? cost : NO_COST, first + k, job, true);
    }
    BARRIER();
  }
  const Index at = volumes.first_frame * job.rows * job.columns + line + tile.x + THREAD;
  if (tile.x + THREAD < job.columns) store_match(search, job, disparity, confidence, at);
}
#endif
