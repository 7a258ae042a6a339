#include "io/config/simulation_config.hpp"

#include <numbers>

#include "io/config/config.hpp"
#include "io/config/input_config.hpp"
#include "io/files/scan_file.hpp"
#include "recon/scan/reference_medium.hpp"
#include "recon/simulation/arrays.hpp"
#include "recon/simulation/catalogue.hpp"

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

std::vector<Setting> coordinates(const Setting& list) {
  std::vector<Setting> items = list.items();
  if (items.size() != 2 && items.size() != 3) list.refuse("expected 2 or 3 numbers");
  return items;
}

Point read_position(const Setting& list) {
  Point point;
  for (int axis = 0; const Setting& item : coordinates(list))
    point.at(axis++) = item.number(Quantity::length);
  return point;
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

ScanGeometry read_array(const Setting& array) {
  array.allow(
      {"shape", "file", "elements", "emitters", "receivers", "radius", "fan", "poses", "slices"});
  ScanGeometry geometry;
  double fan = full_turn;
  if (array["file"]) {
    array.allow({"file", "fan", "poses", "slices"});
    geometry = read_scan_geometry(read_input(array["file"]));
  } else if (array["shape"] && array["shape"].choice({"ring", "bowl"}) == "bowl") {
    array.allow({"shape", "emitters", "receivers", "radius", "fan", "poses"});
    geometry = bowl_array(count_or(array["emitters"], 400), count_or(array["receivers"], 900),
                          length_or(array["radius"], 0.13));
    fan = full_turn * 190 / 360;
  } else {
    array.allow({"shape", "elements", "radius", "fan", "poses", "slices"});
    geometry = ring_array(count_or(array["elements"], 256), length_or(array["radius"], 0.11));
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

Ellipsoid read_ellipsoid(const Setting& section) {
  section.allow({"center", "radii", "angles", "sound_speed", "attenuation", "label"});
  Ellipsoid body{.sound_speed = section["sound_speed"].positive(Quantity::speed), .label = -1};
  if (section["center"]) body.center = read_position(section["center"]);
  const Setting radii = section["radii"];
  const std::vector<Setting> given = radii.is_list() ? coordinates(radii) : std::vector{radii};
  for (int axis = 0; axis < 3; ++axis) {
    body.radii.at(axis) =
        given[std::min<std::size_t>(axis, given.size() - 1)].positive(Quantity::length);
  }
  if (const Setting angles = section["angles"]; angles.is_list()) {
    if (angles.items().size() != 3)
      angles.refuse("expected one angle about z, or three about x, y and z");
    for (int axis = 0; const Setting& item : angles.items())
      body.angles.at(axis++) = item.number(Quantity::angle);
  } else if (angles) {
    body.angles.z = angles.number(Quantity::angle);
  }
  if (section["attenuation"])
    body.attenuation = section["attenuation"].number(Quantity::attenuation);
  if (section["label"]) body.label = section["label"].integer(0, 9999);
  return body;
}

PhantomSettings read_phantom(const Setting& section) {
  section.allow({"kind", "center", "radius", "spacing", "ellipsoids"});
  PhantomSettings phantom;
  if (const Setting list = section["ellipsoids"]) {
    for (const Setting& item : list.items()) phantom.ellipsoids.push_back(read_ellipsoid(item));
    phantom.kind = "none";
  }
  if (section["kind"]) phantom.kind = section["kind"].choice(phantom_names());
  if (phantom.kind == "none") section.allow({"kind", "spacing", "ellipsoids"});
  if (section["center"].is_fixed()) phantom.center = read_position(section["center"]);
  if (section["radius"].is_fixed()) phantom.radius = section["radius"].positive(Quantity::length);
  if (section["spacing"].is_fixed())
    phantom.spacing = section["spacing"].positive(Quantity::length);
  return phantom;
}

std::optional<BentRaySettings> read_rays(const Setting& section) {
  section.allow({"model", "spacing"});
  if (!section["model"] || section["model"].choice({"straight", "bent"}) == "straight") {
    if (section["spacing"])
      section["spacing"].refuse("straight rays need no grid; set rays.model to bent");
    return {};
  }
  BentRaySettings bent;
  if (section["spacing"].is_fixed()) bent.spacing = section["spacing"].positive(Quantity::length);
  return bent;
}

Noise read_noise(const Setting& section) {
  section.allow({"time", "loss", "outliers", "seed"});
  Noise noise;
  if (section["time"]) noise.time = section["time"].not_negative(Quantity::time);
  if (section["loss"]) noise.loss = section["loss"].not_negative(Quantity::loss);
  if (section["outliers"]) noise.outliers = section["outliers"].not_negative();
  if (noise.outliers > 1) section["outliers"].refuse("is a share from 0 to 1, not a percentage");
  if (section["seed"]) noise.seed = section["seed"].integer(0);
  return noise;
}

ScannerFaults read_faults(const Setting& section) {
  section.allow({"dead", "reversed", "noisy", "clipped", "gain", "delay", "displacement", "offset",
                 "crosstalk"});
  const auto elements = [&](const char* key) {
    std::vector<int> numbers;
    if (!section[key]) return numbers;
    for (const Setting& item : section[key].items()) numbers.push_back(item.integer(0));
    return numbers;
  };
  const auto size = [&](const char* key, Quantity quantity = Quantity::plain) {
    return section[key] ? section[key].not_negative(quantity) : 0;
  };
  return {elements("dead"),
          elements("reversed"),
          elements("noisy"),
          elements("clipped"),
          size("gain"),
          size("delay", Quantity::time),
          size("displacement", Quantity::length),
          size("offset"),
          size("crosstalk")};
}

std::optional<double> read_celsius(const Setting& setting) {
  if (!setting) return {};
  const double celsius = setting.not_negative(Quantity::temperature);
  if (celsius > 95) setting.refuse("must be from 0 to 95 °C");
  return celsius;
}

Scanner read_scanner(const Setting& section) {
  section.allow({"sampling_rate", "samples", "bandwidth", "noise", "water_shot", "temperature",
                 "water_shot_temperature", "faults"});
  Scanner scanner{.temperature = read_celsius(section["temperature"]),
                  .water_shot_temperature = read_celsius(section["water_shot_temperature"]),
                  .faults = read_faults(section["faults"])};
  if (scanner.water_shot_temperature && !scanner.temperature) {
    section["water_shot_temperature"].refuse("needs signals.temperature too");
  }
  if (section["sampling_rate"].is_fixed())
    scanner.sampling_rate = section["sampling_rate"].positive(Quantity::frequency);
  if (section["samples"].is_fixed()) scanner.samples = section["samples"].integer(16, 1'000'000);
  if (section["bandwidth"]) scanner.bandwidth = section["bandwidth"].positive();
  if (scanner.bandwidth > 1.2)
    section["bandwidth"].refuse("is a share of the frequency, up to 1.2");
  if (section["noise"]) scanner.noise = section["noise"].not_negative();
  if (section["water_shot"])
    scanner.water_shot = section["water_shot"].choice({"true", "false"}) == "true";
  return scanner;
}

}  // namespace

Simulation read_simulation(const Setting& root) {
  root.allow(
      {"output", "array", "phantom", "rays", "noise", "signals", "sound_speed", "frequency"});
  Simulation simulation;
  simulation.phantom = read_phantom(root["phantom"]);
  simulation.bent = read_rays(root["rays"]);
  simulation.noise = read_noise(root["noise"]);
  if (root["sound_speed"]) simulation.medium_speed = root["sound_speed"].positive(Quantity::speed);
  if (root["frequency"]) simulation.frequency = root["frequency"].positive(Quantity::frequency);
  if (root["signals"]) simulation.scanner = read_scanner(root["signals"]);
  if (simulation.scanner && simulation.scanner->temperature) {
    if (root["sound_speed"])
      root["sound_speed"].refuse("follows from signals.temperature; drop one");
    simulation.medium_speed = water_speed(*simulation.scanner->temperature);
  }
  simulation.geometry = read_array(root["array"]);
  return simulation;
}

SimulationConfig read_simulation_config(const Setting& root) {
  SimulationConfig config{.simulation = read_simulation(root)};
  config.output = read_hdf5_output(root["output"]);
  if (const Setting file = root["array"]["file"]) config.array = read_input(file);
  return config;
}

}  // namespace recon
