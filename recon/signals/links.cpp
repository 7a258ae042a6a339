#include "recon/signals/links.hpp"

#include "recon/sampling.hpp"

namespace recon {

std::vector<Link> sample_links(const ScanGeometry& geometry) {
  const auto elements = Index(geometry.emitters.size() + geometry.receivers.size());
  std::vector<Link> links;
  for (const Index at : spread_indices(geometry.shots() * geometry.per_shot(),
                                       std::max<Index>(65536, 48 * elements))) {
    const double length = geometry.length(at);
    if (length > 0) links.push_back({at, geometry.pair(at % geometry.per_shot()), length});
  }
  return links;
}

}  // namespace recon
