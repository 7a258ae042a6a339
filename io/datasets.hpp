#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5.hpp"
#include "io/units.hpp"
#include "recon/maps.hpp"

// What scan, result and matrix files have in common.

namespace recon {

/// Opens one of recon's formats; InputError when it is of a later version than this release knows.
hdf5::File open_versioned(const std::filesystem::path& path);
void write_format_version(const hdf5::File& file);

/// The unit that the dataset's `units` attribute names, or ours.
Unit stated_unit(const hdf5::Dataset& dataset, Quantity quantity);

template <class T>
std::vector<T> read_in_our_unit(const hdf5::Dataset& dataset, Quantity quantity) {
  const Unit unit = stated_unit(dataset, quantity);
  std::vector<T> values = dataset.read<T>();
  if (unit.scale != 1 || unit.offset != 0) {
#pragma omp parallel for if (values.size() > 65536)
    for (T& value : values) value = T(unit.scale * value + unit.offset);
  }
  return values;
}

/// Without axes of length 1, which MATLAB and others add to scalars and vectors.
hdf5::Shape squeezed(hdf5::Shape shape);

/// InputError unless the dataset has this shape, apart from axes of length 1.
void require_shape(const hdf5::Dataset& dataset, const hdf5::Shape& shape, const char* why);

/// A list of finite lengths.
std::vector<double> read_coordinates(const hdf5::Dataset& dataset);

/// Unset when it is absent or NaN.
std::optional<double> read_scalar(const hdf5::File& file, const std::string& name,
                                  Quantity quantity);

/// x, y, z, sound_speed and attenuation in `group`, which ends in a slash.
Maps read_maps(const hdf5::File& file, const std::string& group);

/// Writes axes as dimension scales, and then arrays that are attached to them.
class MapWriter {
 public:
  MapWriter(hdf5::File file, std::string group, const Axes& axes);

  template <class T>
  void write(const std::string& name, const std::vector<T>& values, const char* units) const {
    if (!values.empty()) attach(file_.write(group_ + name, values, shape_), units);
  }

  void write(const Maps& maps) const;

 private:
  void attach(const hdf5::Dataset& dataset, const char* units) const;

  hdf5::File file_;
  std::string group_;
  hdf5::Shape shape_;
  std::vector<hdf5::Dataset> scales_;  ///< slowest axis first
};

}  // namespace recon
