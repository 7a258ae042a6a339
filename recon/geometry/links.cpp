#include "recon/geometry/links.hpp"

#include "recon/core/statistics.hpp"

namespace recon {

std::vector<Link> sample_links(const ScanGeometry& geometry,
                               const std::function<bool(Index)>& is_recorded, Index per_element) {
  const auto elements = Index(geometry.emitters.size() + geometry.receivers.size());
  const Index count = geometry.positions() * geometry.per_position();
  constexpr Index small_array = 1365;  // is sampled as densely as this: 65,536 links by default
  const Index wanted = per_element * std::max(small_array, elements);
  std::vector<Index> sample = spread_indices(count, wanted);
  const Index recorded = std::ranges::count_if(sample, is_recorded);
  if (count > wanted && recorded < wanted / 4) {
    // The unrecorded links stay, to show dead elements. The others come from a denser sample.
    std::erase_if(sample, is_recorded);
    std::ranges::copy_if(spread_indices(count, wanted * wanted / (recorded + 1)),
                         std::back_inserter(sample), is_recorded);
    std::ranges::sort(sample);
  }

  std::vector<Link> links;
  for (const Index at : sample) {
    const double length = geometry.length(at);
    if (length > 0) links.push_back({at, geometry.pair(at % geometry.per_position()), length});
  }
  return links;
}

LinkValues::LinkValues(std::span<const Link> candidates, std::span<const double> their_values) {
  for (std::size_t i = 0; i < candidates.size(); ++i) {
    if (!std::isfinite(their_values[i])) continue;
    links.push_back(candidates[i]);
    values.push_back(their_values[i]);
  }
}

LinkValues::LinkValues(const ScanGeometry& geometry, const ValueAt& value, Index per_element) {
  const auto is_finite = [&](Index at) { return std::isfinite(value(at)); };
  const std::vector sample = sample_links(geometry, is_finite, per_element);
  *this = {sample, values_at(sample, value)};
}

std::vector<double> values_at(std::span<const Link> links, const ValueAt& value) {
  return mapped(links, [&](const Link& link) { return value(link.at); });
}

double crossing_time(std::span<const Link> links, double speed) {
  return median(mapped(links, &Link::length)) / speed;
}

}  // namespace recon
