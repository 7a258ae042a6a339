#pragma once

#include <cstdint>

#include "recon/geometry/box.hpp"
#include "recon/simulation/tissues.hpp"

namespace recon {

/// A built-in phantom whose shapes are drawn from a seed.
struct Anatomy {
  std::string kind;  ///< one of anatomy_names()
  Point center;
  double radius = 0;  ///< m, of its widest part
  std::uint64_t seed = 1;

  [[nodiscard]] Box bounds() const;

  /// Its tissues at the points of `axes`. Every one shows in the section through its centre.
  [[nodiscard]] Truth sample(Axes axes, const Material& around) const;
};

std::vector<std::string> anatomy_names();

}  // namespace recon
