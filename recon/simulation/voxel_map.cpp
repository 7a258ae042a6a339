#include "recon/simulation/voxel_map.hpp"

#include <map>

#include "kernels/runtime/error.hpp"
#include "kernels/waves/lattice.hpp"

namespace recon {
namespace {

/// Of a voxel's speed to the medium's, either way. Air is at 1/4 and diamond at 12, so a value
/// beyond this is in another unit, or is no speed.
constexpr double widest_speed_ratio = 20;

const float* values_of(const Maps& maps, std::string_view name) {
  return maps[name].empty() ? nullptr : maps[name].data();
}

std::vector<double> walls_between(const std::vector<double>& centres) {
  if (centres.size() == 1) return {-HUGE_VAL, HUGE_VAL};
  std::vector<double> walls{1.5 * centres[0] - 0.5 * centres[1]};
  for (std::size_t i = 1; i < centres.size(); ++i)
    walls.push_back((centres[i - 1] + centres[i]) / 2);
  walls.push_back(2 * centres.back() - walls.back());
  return walls;
}

void require_material(const Material& material, const Material& around, Extent cell) {
  const auto refuse = [&](const char* name, double value, const char* cure) {
    throw InputError("phantom.map has a {} of {:g} in voxel ({}, {}, {}); {}", name, value, cell.x,
                     cell.y, cell.z, cure);
  };
  const double ratio = material.sound_speed / around.sound_speed;
  if (!(ratio > 1 / widest_speed_ratio && ratio < widest_speed_ratio)) {
    refuse("sound speed", material.sound_speed,
           "give m/s, or state its `units`; for labels, use `labels` and phantom.tissues");
  }
  if (!(material.density > 0 && std::isfinite(material.density)))
    refuse("density", material.density, "it must be positive");
  if (!std::isfinite(material.attenuation))
    refuse("value for attenuation", material.attenuation, "it must be finite");
}

}  // namespace

VoxelMap::VoxelMap(std::shared_ptr<const Truth> voxels, Point shift, const Material& around)
    : voxels_(std::move(voxels)),
      around_(around),
      axes_(voxels_->maps.axes),
      size_(axes_.size()),
      speed_(values_of(voxels_->maps, "sound_speed")),
      attenuation_(values_of(voxels_->maps, "attenuation")),
      density_(values_of(voxels_->maps, "density")),
      slowest_(around.sound_speed) {
  for (int axis = 0; axis < 3; ++axis) {
    for (double& centre : axes_.centres[axis]) centre += shift[axis];
    walls_[axis] = walls_between(axes_.centres[axis]);
  }
  survey();
}

Tissue VoxelMap::tissue_at(Extent cell) const {
  const waves::Block all{{}, size_};
  if (!all.contains(cell)) return {around_};
  const Index at = all.index(cell);
  // The medium's own values come back exactly, though the map holds them as floats.
  const auto value = [&](const float* values, double outside) {
    return values == nullptr || values[at] == float(outside) ? outside : values[at];
  };
  const Material material{value(speed_, around_.sound_speed), value(attenuation_, 0),
                          value(density_, around_.density)};
  if (!voxels_->labels.empty()) return {material, voxels_->labels[at]};
  return {material, material == around_ ? 0 : first_scored_label};
}

void VoxelMap::survey() {
  for (int z = 0; z < size_.z; ++z) {
    for (int y = 0; y < size_.y; ++y) {
      for (int x = 0; x < size_.x; ++x) {
        const Material material = tissue_at({x, y, z}).material;
        if (material == around_) continue;
        require_material(material, around_, {x, y, z});
        bounds_.include({walls_[0][x], walls_[1][y], walls_[2][z]});
        bounds_.include({walls_[0][x + 1], walls_[1][y + 1], walls_[2][z + 1]});
        if (!material.is_gas_in(around_)) slowest_ = std::min(slowest_, material.sound_speed);
        attenuates_ |= material.attenuation != 0;
        varies_in_density_ |= material.density != around_.density;
      }
    }
  }
}

std::optional<Material> rim_material(const Maps& maps, const Material& fallback) {
  const waves::Block all{{}, maps.axes.size()};
  const float* const speed = values_of(maps, "sound_speed");
  const float* const attenuation = values_of(maps, "attenuation");
  const float* const density = values_of(maps, "density");
  std::map<std::array<double, 3>, Index> counts;
  Index rim = 0;
  for (Index row = 0; row < volume(all.size); row += all.size.x) {
    const int y = all.cell(row).y;
    const int stride = y == 0 || y + 1 == all.size.y ? 1 : std::max(1, all.size.x - 1);
    for (Index at = row; at < row + all.size.x; at += stride, ++rim) {
      const std::array values{double(speed[at]), attenuation != nullptr ? attenuation[at] : 0.0,
                              density != nullptr ? density[at] : fallback.density};
      if (std::isfinite(values[0] + values[1] + values[2])) ++counts[values];
    }
  }
  for (const auto& [values, count] : counts) {
    if (2 * count > rim) return Material{values[0], values[1], values[2]};
  }
  return {};
}

}  // namespace recon
