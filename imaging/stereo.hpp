#pragma once

#include "kernels/imaging/frames.hpp"

namespace recon {

enum class StereoMethod {
  sad,  ///< the window with the least sum of absolute differences
  sgm,  ///< semi-global matching of census signatures
};

/// What is matched. Semi-global matching treats `gradient` as `none`: a census is its own
/// prefilter.
enum class Prefilter {
  gradient,  ///< the capped horizontal gradient, which ignores differences in exposure
  rows,      ///< each row at zero mean and unit variance, for traces of unequal strength
  none,      ///< the values themselves; floats to 16 bits of the pair's range
};

struct StereoOptions {
  int min_disparity = 0;
  int max_disparity = 63;  ///< included
  StereoMethod method = StereoMethod::sad;
  Prefilter prefilter = Prefilter::gradient;

  int window_columns = 11;  ///< for `sad`: odd, up to 255
  int window_rows = 11;
  int step_penalty = 32;  ///< for `sgm`: of a change of one in disparity, and of a larger one
  int jump_penalty = 80;

  bool subpixel = true;
  bool check = true;           ///< rejects pixels where the two views disagree
  float tolerance = 1;         ///< by more than this many pixels
  float least_confidence = 0;  ///< rejects pixels of the left view below it
  bool fill = false;           ///< gives rejected pixels the smaller disparity beside their gap
  bool median = true;          ///< ends with a 3×3 median

  bool keep_right = false;
  bool keep_confidence = false;
};

/// Of the images' shape and on their device. NaN marks a rejected pixel.
struct StereoMaps {
  Array<float> left;   ///< left(x) matches right(x − d)
  Array<float> right;  ///< right(x) matches left(x + d); empty unless kept
  /// 1 − the best cost / the next-lowest local minimum, for the left view; 0 where rejected. Empty
  /// unless kept.
  Array<float> confidence;
};

/// Matches each pair of frames along its rows, without waiting for the device. Of equal costs the
/// disparity nearest to zero wins. Every device gives the same maps.
StereoMaps match_stereo(const Frames& left, const Frames& right, const StereoOptions& options);

/// InputError when the options make no sense, or none for frames this wide.
void require_valid(const StereoOptions& options, int columns);

}  // namespace recon
