#include "io/maps/map_file.hpp"

#include <fmt/format.h>

#include "io/maps/volume.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

constexpr PartKind kinds[] = {{"sound_speed", Quantity::speed},
                              {"attenuation", Quantity::attenuation},
                              {"density", Quantity::density},
                              {"labels", Quantity::plain}};

constexpr std::array axis_names{"x", "y", "z"};
constexpr const char* stride_spacing = "space/spacing";

/// Where results, scans, and k-Wave's structs and input files keep a part.
std::vector<std::string> usual_names(const std::string& key) {
  std::vector names{key, "truth/" + key, "medium." + key};
  if (key == "sound_speed") names.emplace_back("c0");
  if (key == "density") names.emplace_back("rho0");
  return names;
}

/// Empty when there is none. A single number, which stands for a uniform medium, does not count.
std::string usual_name(const ArrayFile& arrays, const std::string& key) {
  for (const std::string& name : usual_names(key)) {
    if (const SharedArray array = arrays.find(name); array && array->size() > 1) return name;
  }
  return {};
}

std::string name_in(const ArrayFile& arrays, const fs::path& file, const std::string& config_key,
                    const std::string& key) {
  if (std::string name = usual_name(arrays, key); !name.empty()) return name;
  if (arrays.find(stride_spacing)) return "data";
  if (const std::vector names = arrays.names(); names.size() == 1) return names[0];
  throw InputError("{}: say which array is meant with {}.{}; {}", file.string(), config_key, key,
                   describe_contents(arrays));
}

/// Unless `listed` names them, x is stored fastest: it is NumPy's last axis and MATLAB's first.
std::array<StoredAxis, 3> stored_axes(const StoredArray& array, std::vector<std::string> listed) {
  const Shape& shape = array.shape();
  if (shape.size() < 2 || shape.size() > 3 || array.size() < 4) {
    throw InputError("{} has the shape {}, but a map has 2 or 3 axes", array.where(),
                     hdf5::to_string(shown_shape(array)));
  }
  if (array.is_reversed()) std::ranges::reverse(listed);
  if (listed.empty()) listed.assign(axis_names.rend() - std::ssize(shape), axis_names.rend());
  const Shape strides = strides_of(shape);
  std::array<StoredAxis, 3> axes;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (listed.size() != shape.size() || listed[i].size() != 1) {
      throw InputError("{} has {} axes; name each as x, y or z", array.where(), shape.size());
    }
    axes.at(listed[i][0] - 'x') = {shape[i], strides[i]};
  }
  return axes;
}

/// The lists x, y and z beside an array, if they fit it. Notes in `stored` which of them descend.
Axes coordinates_beside(const ArrayFile& arrays, const std::string& name,
                        std::array<StoredAxis, 3>& stored) {
  const std::string group = name.substr(0, name.find_last_of("/.") + 1);
  Axes axes{stored[2].length > 1 ? 3 : 2, {{{0.0}, {0.0}, {0.0}}}};
  std::array<bool, 3> descends{};
  for (int axis = 0; axis < 3; ++axis) {
    if (stored[axis].length == 1) continue;
    const Part list{arrays.find(group + axis_names[axis])};
    if (!list.array || list.array->size() != stored[axis].length) return {};
    std::vector<double>& centres = axes.centres[axis] = list.read_list(Quantity::length);
    descends[axis] = centres.back() < centres.front();
    if (descends[axis]) std::ranges::reverse(centres);
    if (std::ranges::adjacent_find(centres, std::greater_equal{}) != centres.end())
      throw InputError("{} must rise or fall throughout", list.where());
  }
  for (int axis = 0; axis < 3; ++axis) stored[axis].descends = descends[axis];
  return axes;
}

/// That of a Stride model, or of k-Wave's dx, dy and dz.
std::optional<Point> stated_spacing(const ArrayFile& arrays, Extent size) {
  std::vector<double> steps;
  if (const SharedArray stride = arrays.find(stride_spacing)) steps = stride->values<double>();
  for (const char* name : {"dx", "dy", "dz"}) {
    if (const SharedArray step = arrays.find(name); step && step->size() == 1)
      steps.push_back(step->values<double>()[0]);
  }
  Point spacing;
  for (int axis = 0; axis < 3 && !steps.empty(); ++axis) {
    spacing.at(axis) = steps[std::min<std::size_t>(axis, steps.size() - 1)];
    if (size[axis] > 1 && !(std::isnormal(spacing[axis]) && spacing[axis] > 0)) return {};
  }
  return steps.empty() ? std::nullopt : std::optional(spacing);
}

Volume read_volume(const MapSource& source, const Mapping& mapping, const PartKind& kind) {
  const fs::path& file = mapping.file.empty() ? source.file : mapping.file;
  if (is_nifti(file)) {
    Volume volume = read_nifti(file);
    const double scale = find_unit(kind.quantity, mapping.notes.units).value_or(Unit{}).scale;
    for (float& value : volume.values) value = float(scale * value);
    return volume;
  }
  const auto arrays = file.empty() ? source.given : open_arrays(file);
  const std::string name =
      mapping.name.empty() ? name_in(*arrays, file, source.key, kind.key) : mapping.name;
  const Part part{require_array(*arrays, file, name), mapping.notes};
  std::vector<std::string> listed = mapping.notes.axes;
  if (listed.empty() && arrays->find(stride_spacing))
    listed.assign(axis_names.begin(),
                  axis_names.begin() + std::min<Index>(3, std::ssize(part.array->shape())));
  std::array<StoredAxis, 3> stored = stored_axes(*part.array, listed);
  Axes axes = coordinates_beside(*arrays, name, stored);

  Volume volume = arranged(part.where(), part.read<float>({}, kind.quantity), stored);
  volume.placed = !axes.centres[0].empty();
  volume.axes = std::move(axes);
  if (const auto spacing = stated_spacing(*arrays, volume.size); spacing && !volume.placed)
    volume.axes = even_axes(volume.size, *spacing);
  return volume;
}

std::vector<std::uint16_t> as_labels(const Volume& volume) {
  std::vector<std::uint16_t> labels(volume.values.size());
  std::ranges::transform(volume.values, labels.begin(), [&](float value) {
    if (value >= 0 && value <= UINT16_MAX && value == std::floor(value))
      return std::uint16_t(value);
    throw InputError("{} holds {:g}, but labels are whole numbers from 0 to 65535", volume.where,
                     value);
  });
  return labels;
}

StoredMap place(const MapSource& source, const Volume& main) {
  StoredMap map{{{source.spacing ? even_axes(main.size, *source.spacing) : main.axes}},
                source.center || (main.placed && !source.spacing)};
  auto& centres = map.voxels.maps.axes.centres;
  if (centres[0].empty()) {
    throw InputError("{} has no spacing; write `{}: {{file: FILE, spacing: 0.5 mm}}`", main.where,
                     source.key);
  }
  for (int axis = 0; axis < 3 && source.center; ++axis) {
    const double shift =
        (*source.center)[axis] - (centres[axis].front() + centres[axis].back()) / 2;
    for (double& centre : centres[axis]) centre += shift;
  }
  return map;
}

std::optional<double> reference_speed_of(const fs::path& path) {
  if (path.empty() || array_format(path) != ArrayFormat::hdf5) return {};
  const hdf5::File file = hdf5::File::open(path);
  if (const auto of_result = file.number_attribute("reference_sound_speed")) return of_result;
  Parts scan;
  if (SharedArray speed = arrays_in(file)->find("reference/sound_speed"))
    scan.set("speed", {std::move(speed)});
  return scan.read_scalar("speed", Quantity::speed);
}

}  // namespace

std::vector<fs::path> MapSource::files() const {
  return Input{.file = file, .parts = parts}.files({});
}

std::span<const PartKind> map_parts() { return kinds; }

StoredMap read_map(const MapSource& source, MapContent wanted) {
  const PartKind& main_kind = kinds[wanted == MapContent::labels ? 3 : 0];
  std::map<std::string, Mapping> parts = source.parts;
  const Mapping main_part = parts[main_kind.key];
  if (wanted == MapContent::sound_speed && main_part.name.empty() && main_part.file.empty() &&
      !source.file.empty() && !is_nifti(source.file)) {
    const auto arrays = open_arrays(source.file);
    for (const PartKind& kind : kinds) {
      if (const std::string name = usual_name(*arrays, kind.key); !name.empty())
        parts.try_emplace(kind.key, Mapping{.name = name, .notes = {.axes = main_part.notes.axes}});
    }
  }

  Volume main = read_volume(source, main_part, main_kind);
  StoredMap map = place(source, main);
  map.reference_speed = reference_speed_of(source.file);
  for (const PartKind& kind : kinds) {
    if (!parts.contains(kind.key)) continue;
    Volume other = &kind == &main_kind ? Volume{} : read_volume(source, parts[kind.key], kind);
    Volume& volume = &kind == &main_kind ? main : other;
    if (volume.size != main.size) {
      throw InputError(
          "{} has {} × {} × {} voxels along x, y and z, but {} has {} × {} × {}; make them agree",
          volume.where, volume.size.x, volume.size.y, volume.size.z, main.where, main.size.x,
          main.size.y, main.size.z);
    }
    if (kind.quantity == Quantity::plain) map.voxels.labels = as_labels(volume);
    Maps& maps = map.voxels.maps;
    if (kind.quantity == Quantity::speed) maps.add(sound_speed_field(0, std::move(volume.values)));
    if (kind.quantity == Quantity::attenuation)
      maps.add(attenuation_field(std::move(volume.values)));
    if (kind.quantity == Quantity::density) maps.add(density_field(0, std::move(volume.values)));
  }
  return map;
}

}  // namespace recon
