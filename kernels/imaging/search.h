// The choice of one pixel's disparity from its costs, which arrive one at a time in ascending order
// of disparity and are not kept.

/// The disparities are first, first + 1, … In the left view (side 1) pixel x is matched with
/// x - disparity of the other image; in the right view (side -1), with x + disparity.
typedef struct {
  int rows, columns;  // of a frame
  int first, count;   // of the disparities
  int side;
  int subpixel;
  int window_columns;  // block matching
  int window_rows;
  int step_penalty;  // semi-global matching
  int jump_penalty;
} MatchJob;

#if ON_GPU
typedef uint Cost;
#endif

/// The cost of a disparity that points outside the other image.
#define NO_COST ((Cost)-1)

FOR_ANY(Cost) struct Search {
  Cost best;
  Cost index;   // of the best, counted from the first disparity
  Cost before;  // the costs on either side of the best
  Cost after;
  Cost second;    // the lowest local minimum but the best
  Cost previous;  // the last two costs seen
  Cost earlier;
};

/// For `consider`: an equal best is replaced when its index is below this, being farther from zero.
FUNCTION int tie_limit(int first, int index) { return max(-(first + index - 1) - first, 0); }

/// Takes the cost of disparity number `index`, which shows whether the one before was a minimum.
/// Only the confidence needs the `runner_up`. Conditions are arithmetic so that it vectorises.
FOR_ANY(Cost)
FUNCTION void consider(struct Search OF(Cost) * s, Cost cost, Cost index, Cost limit,
                       bool runner_up) {
  Cost candidate = s->previous;
  if (runner_up) {
    // Masks of all ones (NO_COST) exclude a point on a slope and the second of two equal costs: a
    // shift of half a pixel gives such a pair, which is one minimum.
    const Cost sloping = -(candidate > min(s->earlier, cost));
    const Cost repeated = (Cost)(-(candidate == s->earlier)) & (Cost)(-(candidate < cost));
    candidate |= sloping;
    s->second = min(s->second, (Cost)(max(s->best, candidate) | repeated));
  }
  const bool better = candidate < (Cost)(s->best + (s->index < limit));
  s->best = min(s->best, candidate);
  s->index = better ? (Cost)(index - 1) : s->index;
  s->before = better ? s->earlier : s->before;
  s->after = better ? cost : s->after;
  s->earlier = s->previous;
  s->previous = cost;
}

typedef struct {
  float disparity;
  float confidence;
} PixelMatch;

FOR_ANY(Cost) FUNCTION PixelMatch conclude(struct Search OF(Cost) s, MatchJob job) {
  consider(&s, NO_COST, (Cost)job.count, (Cost)tie_limit(job.first, job.count), true);
  // Equiangular line fit: absolute differences form a V around the true shift, not a parabola.
  const float falling = s.before - s.best;
  const float rising = s.after - s.best;
  const float fraction = 0.5F * (falling - rising) / max(max(falling, rising), 1.0F);
  // No refinement at the end of the range, or of a perfect match.
  const float weight =
      max(s.before, s.after) == NO_COST ? 0 : min((float)s.best, (float)job.subpixel);
  const float disparity = fma(weight, fraction, (float)(job.first + (int)s.index));
  const float margin = (float)(s.second - s.best) / max((float)s.second, 1.0F);
  const float confidence = max(margin, s.second == NO_COST ? 1.0F : 0.0F);
  const PixelMatch match = {disparity + (s.best == NO_COST ? NAN : 0),
                            s.best == NO_COST ? 0 : confidence};
  return match;
}

#if ON_GPU
typedef struct Search OF(Cost) PixelSearch;

FUNCTION PixelSearch start_search(void) {
  const PixelSearch s = {NO_COST, NO_COST, NO_COST, NO_COST, NO_COST, NO_COST, NO_COST};
  return s;
}

FUNCTION bool has_partner(int x, int index, MatchJob job) {
  return (uint)(x - job.side * (job.first + index)) < (uint)job.columns;
}

FUNCTION void advance_search(PixelSearch* s, Cost cost, int index, MatchJob job, bool runner_up) {
  consider(s, cost, (Cost)index, (Cost)tie_limit(job.first, index), runner_up);
}

FUNCTION void store_match(PixelSearch s, MatchJob job, GLOBAL float* disparity,
                          GLOBAL float* confidence, Index at) {
  const PixelMatch match = conclude(s, job);
  disparity[at] = match.disparity;
  if (confidence) confidence[at] = match.confidence;
}
#endif
