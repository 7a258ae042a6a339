#include "io/files/map_datasets.hpp"

namespace recon {
namespace {

constexpr std::array axis_names{"x", "y", "z"};

}  // namespace

Arrangement arrange_map(const Part& part, const Axes& axes) {
  std::vector<Axis> expected;
  for (int axis = axes.dimensions - 1; axis >= 0; --axis) {
    expected.push_back(Axis::of(axis_names[axis], std::ssize(axes.centres[axis])));
  }
  return part.arrange(expected, "its axes, with x last, make");
}

Maps read_maps(const Parts& parts, const std::string& prefix) {
  const Part& speed = parts.require(prefix + "sound_speed");
  Maps maps{{speed.array->shape().size() > 2 ? 3 : 2, {{{}, {}, {0.0}}}}};
  for (int axis = 0; axis < maps.axes.dimensions; ++axis) {
    maps.axes.centres[axis] = parts.require(prefix + axis_names[axis]).read_list(Quantity::length);
  }
  maps.fields.push_back(
      sound_speed_field(0, speed.read<float>(arrange_map(speed, maps.axes), Quantity::speed)));
  if (const Part* const part = parts.find(prefix + "attenuation")) {
    maps.add(
        attenuation_field(part->read<float>(arrange_map(*part, maps.axes), Quantity::attenuation)));
  }
  return maps;
}

MapWriter::MapWriter(hdf5::File file, std::string group, const Axes& axes)
    : file_(std::move(file)), group_(std::move(group)), shape_(axes.shape()) {
  for (int axis = axes.dimensions - 1; axis >= 0; --axis) {
    const std::vector<double>& centres = axes.centres[axis];
    scales_.push_back(file_.write(group_ + axis_names[axis], centres, {std::ssize(centres)}));
    scales_.back().set_attribute("units", "m");
    scales_.back().make_scale();
  }
}

void MapWriter::write(const Maps& maps) const {
  for (const Field& field : maps.fields) write(field.name, field.values, field.unit.c_str());
}

void MapWriter::attach(const hdf5::Dataset& dataset, const char* units) const {
  if (units != nullptr) dataset.set_attribute("units", units);
  for (int axis = 0; const hdf5::Dataset& scale : scales_) dataset.attach_scale(axis++, scale);
}

}  // namespace recon
