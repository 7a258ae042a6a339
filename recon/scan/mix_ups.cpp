#include "recon/scan/mix_ups.hpp"

#include <functional>

#include "kernels/runtime/error.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

constexpr std::size_t fewest_times = 30;
constexpr double clearly_better = 3;
constexpr double least_telling_scatter = 1e-3;

/// The median deviation of the logarithm of the rays' speeds, were their pairs as `meant` says.
/// Infinite when that names an element that does not exist.
double scatter(const std::vector<float>& tof, const std::vector<Index>& sample,
               const ScanGeometry& geometry, const std::function<Pair(Pair)>& meant) {
  std::vector<double> speeds;
  for (const Index at : sample) {
    const auto [emitter, receiver] = meant(geometry.pair(at % geometry.per_position()));
    if (std::min(emitter, receiver) < 0 || emitter >= std::ssize(geometry.emitters) ||
        receiver >= std::ssize(geometry.receivers)) {
      return HUGE_VAL;
    }
    speeds.push_back(std::log(geometry.length(Pair{emitter, receiver}) / tof[at] + 1e-300));
  }
  const double typical = median(speeds);
  for (double& speed : speeds) speed = std::abs(speed - typical);
  return median(speeds);
}

}  // namespace

void check_for_mix_ups(const Scan& scan, const Layout& layout) {
  const std::vector<float>& tof = scan.readings.tof;
  const ScanGeometry& geometry = layout.geometry();
  const std::vector<Index> sample = sample_where(std::ssize(tof), [&](Index at) {
    return tof[at] > 0 && std::isfinite(tof[at]) && layout.length(at % layout.slots()) > 0;
  });
  if (sample.size() < fewest_times) return;
  const double given = scatter(tof, sample, geometry, std::identity{});
  if (given < least_telling_scatter) return;

  const auto refuse_if_better = [&](const char* change, const char* cure, Pair (*meant)(Pair)) {
    const double other = scatter(tof, sample, geometry, meant);
    if (clearly_better * other >= given) return;
    throw InputError(
        "{}: the speeds along the rays of /tof scatter by {:.2g}%, but by only {:.2g}% {}; {}",
        scan.name, 100 * given, 100 * other, change, cure);
  };
  refuse_if_better("with emitters and receivers swapped",
                   geometry.pairs.empty()
                       ? "transpose it, or set input.tof.axes to [receiver, emitter]"
                       : "swap the columns of /pairs",
                   [](Pair pair) {
                     return Pair{pair.receiver, pair.emitter};
                   });
  refuse_if_better("if /pairs counts from 1", "subtract 1, or set input.pairs.count_from to 1",
                   [](Pair pair) {
                     return Pair{pair.emitter - 1, pair.receiver - 1};
                   });
}

}  // namespace recon
