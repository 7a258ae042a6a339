#pragma once

#include <cmath>
#include <span>

#include "io/hdf5/hdf5.hpp"

namespace recon::hdf5 {

/// What stored numbers stand for, by the attributes that netCDF and xarray write (CF Conventions,
/// sections 2.5.1 and 8.1): value = scale_factor · stored + add_offset, or NaN where it is missing.
struct Packing {
  double scale = 1;
  double offset = 0;
  std::vector<double> missing;  ///< this and the valid range are in stored numbers
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
  double wrap = 0;  ///< with `_Unsigned`, the count of the stored type's values

  /// Of a dataset that is still read as stored.
  explicit Packing(const Dataset& dataset);

  [[nodiscard]] bool changes_values() const;
  void unpack(std::span<double> values) const;
};

}  // namespace recon::hdf5
