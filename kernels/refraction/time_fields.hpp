#pragma once

#include "kernels/refraction/eikonal.hpp"
#include "kernels/runtime/array.hpp"

namespace recon {

/// First-arrival times from several sources to every node of a lattice of unit cells.
class TimeFields {
 public:
  /// `slowness` is positive, has a value for each node, and must outlive the fields. The sources
  /// lie anywhere within the lattice; neighbours should follow each other.
  TimeFields(const Array<float>& slowness, Extent size, std::span<const Place> sources);

  [[nodiscard]] const eikonal::Fields& view() const { return view_; }

  /// One source's time at each node, fetched to the host.
  [[nodiscard]] std::vector<float> times(int source) const;

  /// How many sources a device sweeps in step.
  static int lanes(Device device);

  /// Of one group of sources.
  static double bytes_per_group(Device device, Extent size);

 private:
  Array<eikonal::FieldSource> sources_;
  Array<float> excess_;
  eikonal::Fields view_;
};

namespace cuda {
inline constexpr int eikonal_lanes = 4;
/// A block sweeps each group, a diagonal plane at a time.
void sweep_groups(int device, Index groups, const eikonal::Fields& fields);
}  // namespace cuda

}  // namespace recon
