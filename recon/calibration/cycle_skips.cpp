#include "recon/calibration/cycle_skips.hpp"

#include "recon/calibration/pilot_image.hpp"

namespace recon {

Index repair_skips(const ScanGeometry& geometry, std::span<const TracePick> picks, double period,
                   std::span<float> delays) {
  constexpr double voxels = 100'000;
  constexpr Index rays = 65'536;
  constexpr double least_share = 0.01;  // the solver's robust loss is enough for fewer
  const Index per_slice = std::ssize(delays) / std::max<Index>(1, std::ssize(geometry.slice_z));
  Index repaired = 0;
  for (Index first = 0; first < std::ssize(delays); first += per_slice) {
    const auto is_ambiguous = [](const TracePick& pick) {
      return (pick.flags & pick_ambiguous) != 0;
    };
    if (double(std::ranges::count_if(picks.subspan(first, per_slice), is_ambiguous)) <
        least_share * double(per_slice))
      continue;
    std::vector<Link> all(per_slice);
    for (Index at = first; Link & link : all)
      link = {at, geometry.pair(at % geometry.per_position()), geometry.length(at)}, ++at;
    const LinkValues seen(all, [&](const Link& link) { return delays[link.at]; });
    if (seen.links.empty()) continue;
    const std::vector<double> expected =
        PilotImage(geometry, seen.links, voxels, rays).explain(seen.values);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const double periods = (seen.values[i] - expected[i]) / period;
      const double skipped = std::round(periods);
      if (!is_ambiguous(picks[seen.links[i].at]) || skipped == 0 ||
          std::abs(periods - skipped) > 0.25)
        continue;
      delays[seen.links[i].at] -= float(skipped * period);
      ++repaired;
    }
  }
  return repaired;
}

}  // namespace recon
