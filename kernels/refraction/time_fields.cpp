#include "kernels/refraction/time_fields.hpp"

#include "kernels/runtime/tasks.hpp"
#include "kernels/solvers/common.hpp"

namespace recon {
namespace {

using eikonal::Fields;

constexpr int cpu_lanes = 16;

/// A group's sources, laid out for vector loads.
struct SourceLanes {
  float x[cpu_lanes], y[cpu_lanes], z[cpu_lanes], slowness[cpu_lanes];

  explicit SourceLanes(const eikonal::FieldSource* sources) {
    for (int lane = 0; lane < cpu_lanes; ++lane) {
      x[lane] = sources[lane].place.x;
      y[lane] = sources[lane].place.y;
      z[lane] = sources[lane].place.z;
      slowness[lane] = sources[lane].slowness;
    }
  }

  eikonal::FieldSource operator[](int lane) const {
    return {{x[lane], y[lane], z[lane]}, slowness[lane]};
  }
};

/// Row by row. Returns whether anything changed.
template <int Dimensions>
bool sweep_group(const Fields fields, Index group, const SourceLanes& sources, int number) {
  const eikonal::Sweep<Dimensions> sweep(fields, number);
  bool any_changed = false;
  for (int row = 0; row < fields.size.y * fields.size.z; ++row) {
    const Extent in_row{0, row % fields.size.y, row / fields.size.y};
    for (int x = 0; x < fields.size.x; ++x) {
      const Extent at = sweep.at(in_row + Extent{x});
      const Index node = fields.node(group, at);
      if (!sweep.is_active(node)) continue;
      const float slowness = sweep.slowness(at);
      float* const excess = fields.excess + node * cpu_lanes;
      int changed = 0;
      RECON_INDEPENDENT
      for (int lane = 0; lane < cpu_lanes; ++lane) {
        changed |= int(sweep.update(excess + lane, at, slowness, sources[lane]));
      }
      if (changed == 0) continue;
      sweep.activate_neighbours(node);
      any_changed = true;
    }
  }
  return any_changed;
}

template <int Dimensions>
void sweep_on_cpu(Index groups, const Fields& fields) {
  run_tasks(groups, [&](Index group) {
    const SourceLanes sources(fields.sources + group * cpu_lanes);
    vectorized([&](auto /*width*/) {
      for (int number = 1; number <= eikonal::Sweep<Dimensions>::most; ++number) {
        if (!sweep_group<Dimensions>(fields, group, sources, number)) break;
      }
    });
  });
}

void sweep_groups([[maybe_unused]] Device device, Index groups, const Fields& fields) {
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) return cuda::sweep_groups(device.index, groups, fields);
  }
  fields.size.z > 1 ? sweep_on_cpu<3>(groups, fields) : sweep_on_cpu<2>(groups, fields);
}

}  // namespace

TimeFields::TimeFields(const Array<float>& slowness, Extent size, std::span<const Place> sources)
    : view_{size, lanes(slowness.device()), slowness.data()} {
  const Device device = slowness.device();
  const auto groups = ceil_div<Index>(std::ssize(sources), view_.lanes);
  std::vector<eikonal::FieldSource> whole_groups(groups * view_.lanes);
  for (std::size_t i = 0; i < whole_groups.size(); ++i) {
    whole_groups[i].place = sources[std::min(i, sources.size() - 1)];
  }
  sources_ = Array<eikonal::FieldSource>(device, whole_groups);
  excess_ = Array<float>(device, sources_.size() * view_.nodes());
  auto active = Array<std::uint8_t>::zeros(device, groups * view_.nodes());
  view_.sources = sources_.data();
  view_.excess = excess_.data();

  Array<double> extremes(device, 2);
  reduce<Largest>(device, slowness.size(), eikonal::SlownessAndSpeed{slowness.data()},
                  extremes.data());

  Fields fields = view_;
  fields.extremes = extremes.data();
  fields.active = active.data();
  for_each(device, excess_.size(), Fill{eikonal::unreached, excess_.data()});
  for_each(device, groups, eikonal::Seed{fields});
  sweep_groups(device, groups, fields);
}

std::vector<float> TimeFields::times(int source) const {
  Array<float> times(excess_.device(), volume(view_.size));
  for_each_voxel(times.device(), view_.size, eikonal::ReadTimes{view_, source, times.data()});
  return times.to_host();
}

int TimeFields::lanes(Device device) { return device.is_cuda() ? cuda::eikonal_lanes : cpu_lanes; }

double TimeFields::bytes_per_group(Device device, Extent size) {
  return double(Fields{size}.nodes()) * (4 * lanes(device) + 1);
}

}  // namespace recon
