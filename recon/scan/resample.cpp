#include "recon/scan/resample.hpp"

#include <algorithm>

#include "kernels/runtime/large_vector.hpp"

namespace recon {
namespace {

/// The two samples around a position along one axis.
struct Bracket {
  Index low = -1;  ///< negative when the position is outside
  Index high = -1;
  double share = 0;  ///< of `high`
};

std::vector<Bracket> brackets(const std::vector<double>& from, std::vector<double> to, bool clamp) {
  std::vector<Bracket> found(to.size());
  for (std::size_t i = 0; i < to.size(); ++i) {
    if (clamp) to[i] = std::clamp(to[i], from.front(), from.back());
    if (!(to[i] >= from.front() && to[i] <= from.back())) continue;
    const Index low = std::ranges::upper_bound(from, to[i]) - from.begin() - 1;
    const Index high = std::min(low + 1, std::ssize(from) - 1);
    found[i] = {low, high, high > low ? (to[i] - from[low]) / (from[high] - from[low]) : 0};
  }
  return found;
}

double mix(double low, double high, const Bracket& at) { return low + at.share * (high - low); }

}  // namespace

std::vector<float> resample(std::span<const float> values, const Axes& from, const Axes& to,
                            std::optional<double> outside) {
  const auto along_x = brackets(from.centres[0], to.centres[0], !outside);
  const auto along_y = brackets(from.centres[1], to.centres[1], !outside);
  const auto along_z = brackets(from.centres[2], to.centres[2], !outside);
  const Extent source = from.size();
  const Extent size = to.size();
  std::vector<float> result = large_vector(volume(size), float(outside.value_or(0)));
#pragma omp parallel
  {
    std::vector<double> line(source.x);
#pragma omp for
    for (Index row = 0; row < Index{size.y} * size.z; ++row) {
      const Bracket y = along_y[row % size.y];
      const Bracket z = along_z[row / size.y];
      if (y.low < 0 || z.low < 0) continue;
      for (Index x = 0; x < source.x; ++x) {
        const auto at = [&](Index j, Index k) { return values[(k * source.y + j) * source.x + x]; };
        line[x] = mix(mix(at(y.low, z.low), at(y.high, z.low), y),
                      mix(at(y.low, z.high), at(y.high, z.high), y), z);
      }
      for (Index i = 0; i < size.x; ++i) {
        const Bracket& x = along_x[i];
        if (x.low >= 0) result[row * size.x + i] = float(mix(line[x.low], line[x.high], x));
      }
    }
  }
  return result;
}

}  // namespace recon
