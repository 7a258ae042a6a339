#include "io/datasets.hpp"

#include <algorithm>

#include "kernels/error.hpp"

namespace recon {
namespace {

constexpr int format_version = 1;
constexpr std::array axis_names{"x", "y", "z"};

}  // namespace

hdf5::File open_versioned(const std::filesystem::path& path) {
  hdf5::File file = hdf5::File::open(path);
  const double version = file.number_attribute("format_version").value_or(1);
  if (!(version <= format_version)) {
    throw InputError("{}: format_version is {:g}, but this release reads up to {}; update recon",
                     file.where(), version, format_version);
  }
  return file;
}

void write_format_version(const hdf5::File& file) {
  file.set_attribute("format_version", format_version);
}

Unit stated_unit(const hdf5::Dataset& dataset, Quantity quantity) {
  const std::string name = dataset.text_attribute("units").value_or("");
  if (const auto unit = find_unit(quantity, name)) return *unit;
  throw InputError("{} has the units '{}'; use one of {}", dataset.where(), name,
                   unit_names(quantity));
}

hdf5::Shape squeezed(hdf5::Shape shape) {
  std::erase(shape, 1);
  return shape;
}

void require_shape(const hdf5::Dataset& dataset, const hdf5::Shape& shape, const char* why) {
  const hdf5::Shape found = squeezed(dataset.shape());
  const hdf5::Shape wanted = squeezed(shape);
  if (found == wanted) return;
  throw InputError("{} has the shape {}, but {} {}; {}", dataset.where(),
                   hdf5::to_string(dataset.shape()), why, hdf5::to_string(shape),
                   std::ranges::is_permutation(found, wanted) ? "transpose it" : "make them agree");
}

std::vector<double> read_coordinates(const hdf5::Dataset& dataset) {
  if (squeezed(dataset.shape()).size() <= 1) {
    std::vector<double> values = read_in_our_unit<double>(dataset, Quantity::length);
    const auto finite = [](double value) { return std::isfinite(value); };
    if (!values.empty() && std::ranges::all_of(values, finite)) return values;
  }
  throw InputError("{} must be a list of finite numbers", dataset.where());
}

std::optional<double> read_scalar(const hdf5::File& file, const std::string& name,
                                  Quantity quantity) {
  if (!file.has(name)) return {};
  const hdf5::Dataset dataset = file.dataset(name);
  if (dataset.size() != 1) {
    throw InputError("{} has the shape {}; give one number", dataset.where(),
                     hdf5::to_string(dataset.shape()));
  }
  const double value = read_in_our_unit<double>(dataset, quantity)[0];
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

Maps read_maps(const hdf5::File& file, const std::string& group) {
  const bool volume = file.dataset(group + "sound_speed").shape().size() > 2;
  Maps maps{{volume ? 3 : 2, {{{}, {}, {0.0}}}}};
  for (int axis = 0; axis < maps.axes.dimensions; ++axis) {
    maps.axes.centres[axis] = read_coordinates(file.dataset(group + axis_names[axis]));
  }
  const auto read_map = [&](const char* name, Quantity quantity) {
    const hdf5::Dataset dataset = file.dataset(group + name);
    require_shape(dataset, maps.axes.shape(), "its axes, with x last, make");
    return read_in_our_unit<float>(dataset, quantity);
  };
  maps.sound_speed = read_map("sound_speed", Quantity::speed);
  if (file.has(group + "attenuation"))
    maps.attenuation = read_map("attenuation", Quantity::attenuation);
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
  write("sound_speed", maps.sound_speed, "m/s");
  write("attenuation", maps.attenuation, "dB/(cm MHz)");
}

void MapWriter::attach(const hdf5::Dataset& dataset, const char* units) const {
  if (units != nullptr) dataset.set_attribute("units", units);
  for (int axis = 0; const hdf5::Dataset& scale : scales_) dataset.attach_scale(axis++, scale);
}

}  // namespace recon
