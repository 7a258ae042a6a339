#include "io/scan_file.hpp"

#include "io/datasets.hpp"
#include "io/geometry_datasets.hpp"
#include "io/signal_datasets.hpp"
#include "kernels/error.hpp"

namespace recon {
namespace {

enum class Sharing { none, between_shots };

/// Empty when the dataset is absent.
std::vector<float> read_values(const hdf5::File& file, const char* name, Quantity quantity,
                               const ScanGeometry& geometry, Sharing sharing = Sharing::none) {
  if (!file.has(name)) return {};
  const hdf5::Dataset dataset = file.dataset(name);
  hdf5::Shape shape = geometry.shape();
  const bool shared = sharing == Sharing::between_shots && geometry.shots() > 1 &&
                      dataset.size() == geometry.per_shot();
  if (shared) shape.erase(shape.begin());
  require_shape(dataset, shape, "the geometry calls for");
  std::vector<float> values = read_in_our_unit<float>(dataset, quantity);
  if (!shared) return values;
  std::vector<float> repeated = large_vector<float>(geometry.shots() * values.size());
  for (Index shot = 0; shot < geometry.shots(); ++shot) {
    std::ranges::copy(values, &repeated[shot * values.size()]);
  }
  return repeated;
}

Readings read_readings(const hdf5::File& file, const ScanGeometry& geometry) {
  Readings readings{
      .tof = read_values(file, "/tof", Quantity::time, geometry),
      .delay = read_values(file, "/delay", Quantity::time, geometry),
      .reference_tof =
          read_values(file, "/reference/tof", Quantity::time, geometry, Sharing::between_shots),
      .sigma = read_values(file, "/sigma", Quantity::time, geometry, Sharing::between_shots),
      .loss = read_values(file, "/loss", Quantity::loss, geometry)};
  if (readings.tof.empty() && readings.delay.empty() && !file.has("/signals")) {
    throw InputError(
        "{} has neither /tof nor /delay nor /signals; add the measurements as one of them",
        file.where());
  }
  if (!readings.loss.empty()) {
    const auto frequency = file.dataset("/loss").number_attribute("frequency");
    if (!frequency)
      throw InputError("{}: /loss lacks the attribute `frequency`; add it, in Hz", file.where());
    readings.loss_frequency = *frequency;
    readings.loss_scatter = file.dataset("/loss").number_attribute("scatter").value_or(0);
  }
  return readings;
}

std::optional<double> read_reference_speed(const hdf5::File& file) {
  const auto speed = read_scalar(file, "/reference/sound_speed", Quantity::speed);
  if (speed && (*speed <= 0 || std::isinf(*speed))) {
    throw InputError(
        "{}: /reference/sound_speed is {:g}; correct it, or remove it to have it fitted",
        file.where(), *speed);
  }
  return speed;
}

Truth read_truth(const hdf5::File& file) {
  Truth truth{read_maps(file, "/truth/")};
  truth.maps.reference_speed = read_reference_speed(file).value_or(0);
  if (!file.has("/truth/labels")) {
    truth.labels.assign(truth.maps.sound_speed.size(), first_scored_label);
    return truth;
  }
  const hdf5::Dataset labels = file.dataset("/truth/labels");
  require_shape(labels, truth.maps.axes.shape(), "/truth/sound_speed has");
  truth.labels = labels.read<std::uint16_t>();
  return truth;
}

}  // namespace

Scan read_scan(const std::filesystem::path& path) {
  const hdf5::File file = open_versioned(path);
  Scan scan{.name = path.string(), .geometry = read_geometry(file)};
  scan.states_length_unit = file.dataset("/geometry/emitters").text_attribute("units") &&
                            file.dataset("/geometry/receivers").text_attribute("units");
  scan.readings = read_readings(file, scan.geometry);
  scan.signals = open_signals(file, scan.geometry);
  scan.reference_speed = read_reference_speed(file);
  scan.temperature = read_scalar(file, "/temperature", Quantity::temperature);
  scan.reference_temperature = read_scalar(file, "/reference/temperature", Quantity::temperature);
  if (file.has("/truth/sound_speed")) scan.truth = read_truth(file);
  return scan;
}

ScanGeometry read_scan_geometry(const std::filesystem::path& path) {
  return read_geometry(open_versioned(path));
}

Truth read_scan_truth(const std::filesystem::path& path) {
  return read_truth(open_versioned(path));
}

void write_scan(const OutputFile& output, const Scan& scan) {
  output.write_hdf5([&](const hdf5::File& file) { write_scan(file, scan); });
}

void write_scan(const hdf5::File& file, const Scan& scan) {
  const auto write_values = [&](const char* name, const std::vector<float>& values,
                                const char* units) {
    if (!values.empty())
      file.write(name, values, scan.geometry.shape()).set_attribute("units", units);
  };
  const auto write_scalar = [&](const char* name, std::optional<double> value, const char* units) {
    if (value) file.write(name, std::array{*value}, {}).set_attribute("units", units);
  };
  const Readings& readings = scan.readings;
  write_format_version(file);
  write_geometry(file, scan.geometry);
  write_values("/tof", readings.tof, "s");
  write_values("/delay", readings.delay, "s");
  write_values("/reference/tof", readings.reference_tof, "s");
  write_values("/sigma", readings.sigma, "s");
  write_values("/loss", readings.loss, "dB");
  if (!readings.loss.empty())
    file.dataset("/loss").set_attribute("frequency", readings.loss_frequency);
  if (readings.loss_scatter > 0)
    file.dataset("/loss").set_attribute("scatter", readings.loss_scatter);
  write_signals(file, scan.signals, scan.geometry);
  write_scalar("/reference/sound_speed", scan.reference_speed, "m/s");
  write_scalar("/temperature", scan.temperature, "degC");
  write_scalar("/reference/temperature", scan.reference_temperature, "degC");
  if (scan.truth) {
    const MapWriter truth(file, "/truth/", scan.truth->maps.axes);
    truth.write(scan.truth->maps);
    truth.write("labels", scan.truth->labels, nullptr);
  }
}

}  // namespace recon
