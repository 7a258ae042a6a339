#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/geometry/vec3.hpp"

namespace recon {

/// Voxel centres in world coordinates. Spacing may vary, as between the slices of a stack.
struct Axes {
  int dimensions = 2;
  std::array<std::vector<double>, 3> centres;  ///< along x, y and z; in 2D, z is {0}

  [[nodiscard]] Extent size() const {
    return {int(centres[0].size()), int(centres[1].size()), int(centres[2].size())};
  }

  /// (ny, nx) or (nz, ny, nx).
  [[nodiscard]] std::vector<Index> shape() const {
    const Extent n = size();
    return dimensions == 2 ? std::vector<Index>{n.y, n.x} : std::vector<Index>{n.z, n.y, n.x};
  }
};

/// One quantity at every voxel, with x running fastest.
struct Field {
  std::string name;    ///< as files spell it, such as "sound_speed"
  std::string unit;    ///< as files spell it
  double outside = 0;  ///< its value in the medium around the maps
  std::vector<float> values;
};

/// A field's name as a heading, such as "Sound speed".
inline std::string title_of(std::string name) {
  std::ranges::replace(name, '_', ' ');
  name.at(0) = char(std::toupper(name[0]));
  return name;
}

inline Field sound_speed_field(double reference_speed, std::vector<float> values) {
  return {"sound_speed", "m/s", reference_speed, std::move(values)};
}

/// Above the reference medium's.
inline Field attenuation_field(std::vector<float> values) {
  return {"attenuation", "dB/(cm MHz)", 0, std::move(values)};
}

inline Field density_field(double around, std::vector<float> values) {
  return {"density", "kg/m3", around, std::move(values)};
}

/// A reconstruction, or the phantom that it is compared with. Writers, figures and metrics take
/// whatever fields there are; the first is the main one.
struct Maps {
  Axes axes;
  std::vector<Field> fields;

  /// Does nothing for a field without values.
  void add(Field field) {
    if (!field.values.empty()) fields.push_back(std::move(field));
  }

  /// Null when there is none of that name.
  [[nodiscard]] const Field* find(std::string_view name) const {
    const auto found = std::ranges::find(fields, name, &Field::name);
    return found == fields.end() ? nullptr : &*found;
  }

  /// The values of a field; none when it is absent.
  [[nodiscard]] const std::vector<float>& operator[](std::string_view name) const {
    static const std::vector<float> none;
    return find(name) != nullptr ? find(name)->values : none;
  }
};

/// Labels below this are not scored: 0 is the reference medium and 1 is skin.
inline constexpr int first_scored_label = 2;

struct Truth {
  Maps maps;  ///< the speed outside is 0 when the scan states none
  std::vector<std::uint16_t> labels;
};

/// The pressure of one simulated shot at some instants, in the counts of its traces.
struct Snapshots {
  Axes axes;
  int emitter = 0;
  std::vector<double> times;    ///< s
  std::vector<float> pressure;  ///< [time][voxel]
};

}  // namespace recon
