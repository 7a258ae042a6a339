#include "io/config/simulation_config.hpp"

#include <fmt/core.h>

#include "io/arrays/array_file.hpp"
#include "io/config/array_config.hpp"
#include "io/config/config.hpp"
#include "io/config/input_config.hpp"
#include "io/config/phantom_config.hpp"
#include "recon/scan/reference_medium.hpp"

namespace recon {
namespace {

/// Hz. At the rays' default, a scan of waves would take sixteen times as long.
constexpr double wave_frequency = 1e6;

/// Finding the band of a pulse takes the square of this.
constexpr std::size_t most_pulse_samples = 16'384;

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
                 "water_shot_temperature", "faults", "pulse", "type"});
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
  if (section["type"] && section["type"].choice({"int16", "float32"}) == "float32")
    scanner.type = SampleType::float32;
  return scanner;
}

/// A list of numbers, or an array in a file, whose name is added to `files`.
std::vector<double> read_pulse(const Setting& signals, std::vector<std::filesystem::path>& files) {
  const Setting setting = signals["pulse"];
  if (!signals["sampling_rate"].is_fixed())
    setting.refuse("needs signals.sampling_rate, which is its own too");
  if (signals["bandwidth"]) signals["bandwidth"].refuse("follows from signals.pulse; drop one");
  const Mapping mapping = read_mapping(setting, {"pulse", Quantity::plain, PartForm::list});
  std::vector<double> pulse = mapping.values;
  if (!setting.is_list()) {
    if (mapping.file.empty() || mapping.name.empty())
      setting.refuse("give a list of numbers, or {file: FILE, name: ARRAY}");
    files.push_back(mapping.file);
    pulse = Part{require_array(*open_arrays(mapping.file), mapping.file, mapping.name)}.read_list(
        Quantity::plain);
  }
  if (pulse.size() < 2 || pulse.size() > most_pulse_samples)
    setting.refuse(fmt::format("must have from 2 to {} samples", most_pulse_samples));
  return pulse;
}

WaveSettings read_waves(const Setting& root, std::vector<std::filesystem::path>& files) {
  const Setting rays = root["rays"];
  const Setting array = root["array"];
  WaveSettings waves;
  if (rays["spacing"].is_fixed()) waves.spacing = rays["spacing"].positive(Quantity::length);
  if (rays["dimensions"].is_fixed()) waves.dimensions = rays["dimensions"].integer(2, 3);
  if (rays["margin"].is_fixed()) waves.margin = rays["margin"].not_negative(Quantity::length);
  if (array["width"]) waves.element_width = array["width"].not_negative(Quantity::length);
  if (array["height"]) waves.element_height = array["height"].not_negative(Quantity::length);
  if (const Setting power = root["attenuation_power"]) {
    waves.attenuation_power = power.not_negative();
    if (waves.attenuation_power > 2) power.refuse("must be from 0 to 2");
  }
  if (root["signals"]["pulse"]) {
    if (root["frequency"]) root["frequency"].refuse("follows from signals.pulse; drop one");
    waves.pulse = read_pulse(root["signals"], files);
  }
  if (const Setting snapshots = root["snapshots"]) {
    snapshots.allow({"times", "emitter"});
    for (const Setting& time : snapshots["times"].items())
      waves.snapshot_times.push_back(time.not_negative(Quantity::time));
    if (snapshots["emitter"]) waves.snapshot_emitter = snapshots["emitter"].integer(0);
  }
  return waves;
}

void read_model(const Setting& root, SimulationConfig& config) {
  const Setting rays = root["rays"];
  rays.allow({"model", "spacing", "dimensions", "margin"});
  const std::string model =
      rays["model"] ? rays["model"].choice({"straight", "bent", "waves"}) : "straight";
  if (model == "waves") {
    config.simulation.waves = read_waves(root, config.files);
    config.simulation.frequency = wave_frequency;
    return;
  }
  for (const Setting& key :
       {rays["dimensions"], rays["margin"], root["array"]["width"], root["array"]["height"],
        root["attenuation_power"], root["signals"]["pulse"], root["snapshots"]}) {
    if (key) key.refuse("only waves use it; set rays.model to waves");
  }
  if (model == "bent") {
    BentRaySettings& bent = config.simulation.bent.emplace();
    if (rays["spacing"].is_fixed()) bent.spacing = rays["spacing"].positive(Quantity::length);
  } else if (rays["spacing"]) {
    rays["spacing"].refuse("straight rays need no grid; set rays.model to bent");
  }
}

void read_medium(const Setting& root, Simulation& simulation) {
  if (root["sound_speed"]) simulation.medium_speed = root["sound_speed"].positive(Quantity::speed);
  if (root["density"]) simulation.medium_density = root["density"].positive(Quantity::density);
  if (simulation.scanner && simulation.scanner->temperature) {
    if (root["sound_speed"])
      root["sound_speed"].refuse("follows from signals.temperature; drop one");
    simulation.medium_speed = water_speed(*simulation.scanner->temperature);
  }
}

}  // namespace

SimulationConfig read_simulation(const Setting& root,
                                 const std::shared_ptr<const ArrayFile>& given) {
  root.allow({"output", "array", "phantom", "rays", "noise", "signals", "snapshots", "sound_speed",
              "density", "frequency", "attenuation_power", "device", "memory_limit"});
  SimulationConfig config;
  Simulation& simulation = config.simulation;
  read_resources(root, config.resources);
  simulation.noise = read_noise(root["noise"]);
  if (root["signals"]) simulation.scanner = read_scanner(root["signals"]);
  simulation.geometry = read_array(root["array"]);
  if (const Setting file = root["array"]["file"]) config.files = read_input(file).files({});
  read_model(root, config);
  if (root["frequency"]) simulation.frequency = root["frequency"].positive(Quantity::frequency);
  read_medium(root, simulation);
  for (const std::filesystem::path& file : read_phantom(root, simulation, given))
    config.files.push_back(file);
  if (!root.file().empty()) config.files.push_back(root.file());
  return config;
}

SimulationConfig read_simulation_config(const Setting& root) {
  SimulationConfig config = read_simulation(root);
  config.output = read_hdf5_output(root["output"]);
  return config;
}

}  // namespace recon
