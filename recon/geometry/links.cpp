#include "recon/geometry/links.hpp"

#include "recon/core/statistics.hpp"

namespace recon {

std::vector<Link> sample_links(const ScanGeometry& geometry,
                               const std::function<bool(Index)>& is_recorded, Index per_element) {
  const auto elements = Index(geometry.emitters.size() + geometry.receivers.size());
  const Index count = geometry.positions() * geometry.per_position();
  const Index wanted = per_element * std::max<Index>(1365, elements);
  std::vector<Index> sample = spread_indices(count, wanted);
  if (count > wanted && std::ranges::count_if(sample, is_recorded) < wanted / 4) {
    std::erase_if(sample, is_recorded);
    std::vector<Index> recorded;
    for (Index at = 0; at < count; ++at) {
      if (is_recorded(at)) recorded.push_back(at);
    }
    for (const Index i : spread_indices(std::ssize(recorded), wanted))
      sample.push_back(recorded[i]);
    std::ranges::sort(sample);
  }

  std::vector<Link> links;
  for (const Index at : sample) {
    const double length = geometry.length(at);
    if (length > 0) links.push_back({at, geometry.pair(at % geometry.per_position()), length});
  }
  return links;
}

LinkValues::LinkValues(std::span<const Link> candidates,
                       const std::function<double(const Link&)>& value) {
  for (const Link& link : candidates) {
    if (const double found = value(link); std::isfinite(found)) {
      links.push_back(link);
      values.push_back(found);
    }
  }
}

}  // namespace recon
