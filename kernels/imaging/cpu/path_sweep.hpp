#pragma once

// Semi-global matching's inner loops: 64 parallel paths at once, a byte each.

#include "kernels/imaging/bodies.hpp"
#include "kernels/runtime/array.hpp"

namespace recon::on_cpu {

using body::Byte;

inline constexpr int path_lanes = 64;
inline constexpr int description_planes = 4;  ///< each byte of a description is an image of its own

/// The descriptions along 64 parallel lines of one image.
struct Lines {
  const Byte* first;
  Index plane;  ///< distances in bytes
  Index step;
};

struct Bundle {
  Lines own;
  Lines other;  ///< at the first disparity
  Index shift;  ///< from one disparity to the next in the other image
  int length;
};

enum class SumMode { none, write, add };

/// Steps `begin` to `end` of a bundle, from either side.
struct PathSweep {
  int begin;
  int end;
  bool backwards;
  SumMode keep;
  Byte* sums;   ///< [step - begin][disparity][lane]
  Index depth;  ///< the length of that middle axis
};

/// The aggregated costs L_r of a bundle's paths at their current pixel, as [disparity][lane].
class PathCosts {
 public:
  explicit PathCosts(const body::MatchJob& job);

  void restart();
  void save(Byte* to) const;
  void restore(const Byte* from);
  void advance(const Bundle& bundle, const PathSweep& sweep);

 private:
  body::MatchJob job_;
  Array<Byte> memory_;
  Byte* last_;
  Byte* next_;
};

}  // namespace recon::on_cpu
