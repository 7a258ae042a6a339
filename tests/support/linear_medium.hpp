#pragma once

#include <vector>

#include "kernels/refraction/time_fields.hpp"

namespace recon::testing {

/// A lattice of unit cells in which the speed is 1 + gradient·y, where times have a closed form.
struct LinearMedium {
  Extent size;
  double gradient;

  [[nodiscard]] Place node(Index i) const {
    return converted<float>(Vec3<Index>{i % size.x, i / size.x % size.y, i / size.x / size.y});
  }

  [[nodiscard]] std::vector<float> slowness() const {
    std::vector<float> values(volume(size));
    for (Index i = 0; i < volume(size); ++i) values[i] = float(1 / (1 + gradient * node(i).y));
    return values;
  }

  [[nodiscard]] double time(Place from, Place to) const {
    const double distance = norm(converted<double>(to) - converted<double>(from));
    if (gradient == 0) return distance;
    const double speeds = (1 + gradient * from.y) * (1 + gradient * to.y);
    return 2 * std::asinh(0.5 * gradient * distance / std::sqrt(speeds)) / gradient;
  }

  /// Of one source's field, over the nodes. Rays to the last tenth along y may leave the lattice.
  [[nodiscard]] double rms_error(const std::vector<float>& times, Place source) const {
    double squares = 0;
    double count = 0;
    for (Index i = 0; i < volume(size); ++i) {
      if (node(i).y >= 0.9 * size.y) continue;
      squares += std::pow(times[i] - time(source, node(i)), 2);
      ++count;
    }
    return std::sqrt(squares / count);
  }
};

}  // namespace recon::testing
