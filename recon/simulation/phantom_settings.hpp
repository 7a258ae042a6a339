#pragma once

#include <cstdint>
#include <string>

#include "recon/core/observer.hpp"
#include "recon/simulation/phantom.hpp"

namespace recon {

struct PhantomSettings {
  std::string kind = "breast";        ///< one of phantom_names() or anatomy_names()
  std::optional<Point> center;        ///< unset: amid the rays, or in front of a linear array
  std::optional<double> radius;       ///< unset: to suit the array
  std::vector<Ellipsoid> ellipsoids;  ///< laid over it; a label of −1 takes the next free one
  std::optional<double> spacing;      ///< of the truth, and of an anatomical kind's voxels
  std::uint64_t seed = 1;             ///< of an anatomical kind
  std::shared_ptr<const Truth> map;   ///< in place of a kind; see VoxelMap
  bool map_is_placed = false;  ///< its axes are the scanner's, and hold unless `center` is set
};

/// A phantom in its place, and what a scan of it records as the truth.
struct PlacedPhantom {
  Phantom phantom;
  std::optional<Truth> truth;  ///< unset for the medium alone
};

/// `as_volume` asks for the whole of the phantom even where the array scans only a plane of it.
PlacedPhantom place_phantom(const PhantomSettings& settings, const Material& around,
                            const Layout& layout, bool as_volume, const Observer& observer);

/// The ends of the scan's measurement `at`. The phantom of a 2D scan is cut at z = 0.
std::array<Point, 2> ray_in_phantom(const Layout& layout, Index at);

/// The direction that an array looks in, if all its elements lie on one line.
std::optional<Point> facing_of_line(const Layout& layout);

}  // namespace recon
