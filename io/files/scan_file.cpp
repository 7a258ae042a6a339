#include "io/files/scan_file.hpp"

#include "io/arrays/size_limits.hpp"
#include "io/files/geometry_datasets.hpp"
#include "io/files/map_datasets.hpp"
#include "io/files/signal_datasets.hpp"
#include "io/files/snapshot_datasets.hpp"
#include "io/inputs/input_formats.hpp"
#include "io/job/version.hpp"
#include "io/outputs/file_kinds.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

/// Empty when the part is absent.
std::vector<float> read_values(const Parts& parts, const char* key, Quantity quantity,
                               const ScanGeometry& geometry, Sharing sharing = Sharing::none) {
  const Part* const part = parts.find(key);
  if (part == nullptr) return {};
  const Arrangement order =
      part->arrange(measurement_axes(geometry, sharing), "the geometry calls for");
  std::vector<float> values = part->read<float>(order, quantity);
  if (std::ssize(values) == geometry.positions() * geometry.per_position()) return values;
  std::vector<float> repeated = large_vector<float>(geometry.positions() * values.size());
  for (Index position = 0; position < geometry.positions(); ++position) {
    std::ranges::copy(values, &repeated[position * values.size()]);
  }
  return repeated;
}

/// The least that the host needs before the solve: each value twice, and the rays of one slice.
void require_room(const Parts& parts, const ScanGeometry& geometry) {
  const bool timed = parts.find("tof") != nullptr || parts.find("delay") != nullptr;
  double each = timed ? 4 : 64;
  for (const char* key : {"tof", "delay", "reference.tof", "sigma", "loss"}) {
    const Part* const part = parts.find(key);
    if (part == nullptr) continue;
    each += 8;
    // A wrong shape is the likelier fault, and the more useful to hear of.
    std::ignore = part->arrange(measurement_axes(geometry, Sharing::between_positions),
                                "the geometry calls for");
  }
  const Index count = geometry.positions() * geometry.per_position();
  const Index rays = geometry.slice_z.empty() ? count : geometry.per_position();
  require_memory(
      each * double(count) + 16 * double(rays),
      fmt::format("{}: a scan of the shape {}", parts.name, hdf5::to_string(geometry.shape())));
}

Readings read_readings(const Parts& parts, const ScanGeometry& geometry) {
  Readings readings{
      .tof = read_values(parts, "tof", Quantity::time, geometry),
      .delay = read_values(parts, "delay", Quantity::time, geometry),
      .reference_tof =
          read_values(parts, "reference.tof", Quantity::time, geometry, Sharing::between_positions),
      .sigma = read_values(parts, "sigma", Quantity::time, geometry, Sharing::between_positions),
      .loss = read_values(parts, "loss", Quantity::loss, geometry)};
  if (const Part* const loss = parts.find("loss")) {
    const auto frequency = loss->number("frequency");
    if (!frequency) {
      throw InputError(
          "{} lacks the attribute `frequency`; add it, in Hz, or set input.loss.frequency",
          loss->where());
    }
    readings.loss_frequency = *frequency;
    readings.loss_scatter = loss->number("scatter").value_or(0);
  }
  return readings;
}

std::optional<double> read_reference_speed(const Parts& parts) {
  const auto speed = parts.read_scalar("reference.sound_speed", Quantity::speed);
  if (speed && (*speed <= 0 || std::isinf(*speed))) {
    throw InputError("{} is {:g}; correct it, or remove it to have it fitted",
                     parts.require("reference.sound_speed").where(), *speed);
  }
  return speed;
}

Truth read_truth(const Parts& parts) {
  Truth truth{read_maps(parts, "truth.")};
  truth.maps.fields[0].outside = read_reference_speed(parts).value_or(0);
  truth.labels.assign(volume(truth.maps.axes.size()), first_scored_label);
  if (const Part* const part = parts.find("truth.labels")) {
    std::ranges::transform(
        part->read<std::int32_t>(arrange_map(*part, truth.maps.axes), Quantity::plain),
        truth.labels.begin(), [](int label) { return std::clamp<int>(label, 0, UINT16_MAX); });
  }
  return truth;
}

/// Only a scan file says that its delays come first. Elsewhere `delay` may be an instrument's.
void require_one_kind_of_time(const Parts& parts) {
  const Part* const tof = parts.find("tof");
  const Part* const delay = parts.find("delay");
  if (tof == nullptr || delay == nullptr || (tof->native && delay->native)) return;
  if (delay->in_config && !tof->in_config) return;
  throw InputError(
      "both {} and {} could be the measurements; name only one in the config, as in `input: "
      "{{file: FILE, tof: tof}}`",
      tof->where(), delay->where());
}

/// What was never written reads as the dataset's fill value, which must not pass for data.
void require_written(const Parts& parts) {
  for (const PartKind& kind : part_kinds()) {
    const std::string_view key = kind.key;
    const Part* const part = parts.find(kind.key);
    const hdf5::Dataset* const dataset =
        part != nullptr && part->array ? part->array->dataset() : nullptr;
    if (dataset == nullptr || key.starts_with("truth.")) continue;
    const double fill = dataset->fill_value();
    const bool zero_is_no_data = key.ends_with("tof") || key.ends_with("signals") || key == "sigma";
    if (std::isnan(fill) || (fill == 0 && zero_is_no_data) || dataset->is_complete()) continue;
    throw InputError(
        "{}: part of it was never written, and would read as {:g}; write all of it, or create it "
        "with NaN as its fill value",
        part->where(), fill);
  }
}

Scan assemble(const Parts& parts) {
  require_one_kind_of_time(parts);
  require_written(parts);
  Scan scan{.name = parts.name, .unit_place = parts.unit_place, .geometry = read_geometry(parts)};
  if (parts.find("tof") == nullptr && parts.find("delay") == nullptr &&
      parts.find("signals") == nullptr) {
    throw InputError(
        "{} has {} emitters and {} receivers, but neither /tof nor /delay nor /signals; add the "
        "measurements as one of them, or say where they are with input.tof{}",
        parts.name, scan.geometry.emitters.size(), scan.geometry.receivers.size(), parts.contents);
  }
  require_room(parts, scan.geometry);
  scan.states_length_unit =
      !parts.require("emitters").units().empty() && !parts.require("receivers").units().empty();
  scan.readings = read_readings(parts, scan.geometry);
  scan.signals = open_signals(parts, scan.geometry);
  scan.reference_speed = read_reference_speed(parts);
  scan.temperature = parts.read_scalar("temperature", Quantity::temperature);
  scan.reference_temperature = parts.read_scalar("reference.temperature", Quantity::temperature);
  if (parts.find("truth.sound_speed") != nullptr) scan.truth = read_truth(parts);
  return scan;
}

/// A scan replaces only its like, so that picks cannot take the place of their A-scans.
const FileKind& kind_of(const Scan& scan) {
  // Picks keep the truth of the scan that they came from, but only they have delays.
  if (scan.truth && scan.readings.delay.empty()) return simulated_scan_kind;
  return scan.signals.object ? signals_kind : times_kind;
}

}  // namespace

Scan read_scan(const Input& input) {
  try {
    return assemble(find_parts(input));
  } catch (const std::bad_alloc&) {
    throw InputError("{} does not fit in memory; split the data", input.name().string());
  }
}

Scan read_scan(const std::filesystem::path& path) { return read_scan(Input{path}); }

Scan read_scan(const hdf5::File& file) { return assemble(native_parts(file)); }

ScanGeometry read_scan_geometry(const Input& input) { return read_geometry(find_parts(input)); }

Truth read_scan_truth(const Input& input) { return read_truth(find_parts(input)); }

void write_scan(const OutputFile& output, const Scan& scan) {
  output.of_kind(kind_of(scan)).write_hdf5([&](const hdf5::File& file) { write_scan(file, scan); });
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
  file.set_attribute("format_version", format_version);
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
  Signals signals = scan.signals;
  if (!file.keeps("/signals")) signals.object = nullptr;
  if (!file.keeps("/reference/signals")) signals.water = nullptr;
  write_signals(file, signals, scan.geometry);
  write_scalar("/reference/sound_speed", scan.reference_speed, "m/s");
  write_scalar("/temperature", scan.temperature, "degC");
  write_scalar("/reference/temperature", scan.reference_temperature, "degC");
  if (scan.truth) {
    const MapWriter truth(file, "/truth/", scan.truth->maps.axes);
    truth.write(scan.truth->maps);
    truth.write("labels", scan.truth->labels, nullptr);
  }
  if (scan.snapshots) write_snapshots(file, *scan.snapshots);
}

}  // namespace recon
