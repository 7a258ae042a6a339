#pragma once

#include <string>
#include <vector>

#include "io/hdf5/hdf5.hpp"
#include "io/inputs/parts.hpp"
#include "recon/scan/maps.hpp"

// Maps and their axes, as scan, result and matrix files hold them.

namespace recon {

/// The parts x, y, z, sound_speed and attenuation, with `prefix` before their keys. The speed
/// outside is left at 0.
Maps read_maps(const Parts& parts, const std::string& prefix);

/// InputError unless the part has a value for each voxel.
Arrangement arrange_map(const Part& part, const Axes& axes);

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
