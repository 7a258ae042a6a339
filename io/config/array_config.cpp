#include "io/config/array_config.hpp"

#include <numbers>

#include "io/config/input_config.hpp"
#include "io/files/scan_file.hpp"
#include "recon/scan/layout.hpp"
#include "recon/simulation/arrays.hpp"

namespace recon {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;
constexpr int most_elements = 20'000;
constexpr int most_shots = 10'000;

int count_or(const Setting& setting, int fallback) {
  return setting ? setting.integer(2, most_elements) : fallback;
}

double length_or(const Setting& setting, double fallback) {
  return setting ? setting.positive(Quantity::length) : fallback;
}

void add_movement(const Setting& array, ScanGeometry& geometry) {
  const Setting poses = array["poses"];
  const Setting slices = array["slices"];
  if (!poses && !slices) return;
  if ((poses && slices) || geometry.has_position_axis()) {
    array.refuse("the array may move in one way only: by poses, by slices, or as its file says");
  }
  if (poses) {
    poses.allow({"count", "turn", "lift"});
    geometry.poses = screw_poses(poses["count"].integer(1, most_shots),
                                 poses["turn"] ? poses["turn"].number(Quantity::angle) : 0,
                                 poses["lift"] ? poses["lift"].number(Quantity::length) : 0);
    return;
  }
  slices.allow({"count", "step"});
  if (Layout(geometry).map_dimensions() != 2)
    slices.refuse("needs a flat array; move this one by poses");
  const int count = slices["count"].integer(1, most_shots);
  const double step = slices["step"].positive(Quantity::length);
  for (int i = 0; i < count; ++i) geometry.slice_z.push_back((i - 0.5 * (count - 1)) * step);
}

ScanGeometry read_ring(const Setting& array) {
  const int elements = count_or(array["elements"], 256);
  const double radius = length_or(array["radius"], 0.11);
  const Setting rows = array["rows"];
  if (!rows) return ring_array(elements, radius);
  rows.allow({"count", "step"});
  return multi_row_array(elements, radius, rows["count"].integer(2, most_elements / elements),
                         rows["step"].positive(Quantity::length));
}

}  // namespace

ScanGeometry read_array(const Setting& array) {
  const auto allow = [&](std::vector<std::string> keys) {
    keys.insert(keys.end(), {"width", "height", "poses"});
    array.allow(keys);
  };
  allow({"shape", "file", "elements", "emitters", "receivers", "radius", "rows", "pitch",
         "distance", "fan", "slices"});
  const std::string shape =
      array["shape"] ? array["shape"].choice({"ring", "bowl", "linear", "opposed"}) : "ring";
  ScanGeometry geometry;
  double fan = full_turn;
  if (array["file"]) {
    allow({"file", "fan", "slices"});
    geometry = read_scan_geometry(read_input(array["file"]));
  } else if (shape == "bowl") {
    allow({"shape", "emitters", "receivers", "radius", "fan"});
    geometry = bowl_array(count_or(array["emitters"], 400), count_or(array["receivers"], 900),
                          length_or(array["radius"], 0.13));
    fan = full_turn * 190 / 360;
  } else if (shape == "linear") {
    allow({"shape", "elements", "pitch", "slices"});
    geometry = linear_array(count_or(array["elements"], 64), length_or(array["pitch"], 1e-3));
  } else if (shape == "opposed") {
    allow({"shape", "elements", "pitch", "distance", "slices"});
    const int elements = count_or(array["elements"], 64);
    const double pitch = length_or(array["pitch"], 1e-3);
    geometry = opposed_array(elements, pitch, length_or(array["distance"], elements * pitch));
  } else {
    allow({"shape", "elements", "radius", "rows", "fan", "slices"});
    geometry = read_ring(array);
    fan = full_turn * 270 / 360;
  }
  if (array["fan"]) fan = array["fan"].positive(Quantity::angle);
  if (fan < full_turn - 1e-9) {
    geometry.pairs = facing_pairs(geometry, fan);
    if (geometry.pairs.empty())
      array["fan"].refuse("holds no receiver; widen it (it is in degrees)");
  }
  add_movement(array, geometry);
  return geometry;
}

}  // namespace recon
