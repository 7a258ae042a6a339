#include "recon/simulation/wave_scan.hpp"

#include "kernels/runtime/error.hpp"
#include "recon/simulation/faces.hpp"

namespace recon {
namespace {

using std::numbers::pi;

/// Cell-updates a second of one CPU thread, and cells that a wave crosses in a step; both roughly.
constexpr double cpu_rate = 1.5e9;
constexpr double usual_courant = 0.45;

// Bytes for each cell of the phantom: while it is filtered, and in a Propagator on its device.
constexpr double filtering_bytes = 48;
constexpr double medium_bytes = 12;
/// Of a cell of a shot without the edge and relaxation, for a first check of memory.
constexpr double field_bytes = 8;

/// In wavelengths. A face may be wider than its array up to this, as that of a single probe is.
constexpr double widest_element = 100;

Pulse pulse_of(const Simulation& simulation, const WaveSettings& settings, const Scanner& scanner) {
  if (settings.pulse.empty()) return Pulse::gaussian(simulation.frequency, scanner.bandwidth);
  if (!scanner.sampling_rate) throw InputError("signals.pulse needs signals.sampling_rate");
  return {settings.pulse, *scanner.sampling_rate};
}

/// The magnitude of Green's function far from its source.
double spreading(int dimensions, double distance, double wavenumber) {
  return dimensions == 2 ? 1 / std::sqrt(8 * pi * wavenumber * distance) : 1 / (4 * pi * distance);
}

/// The measurements of one position, by emitter.
std::vector<std::vector<Index>> measurements_by_emitter(const ScanGeometry& geometry) {
  std::vector<std::vector<Index>> lists(geometry.emitters.size());
  for (Index i = 0; i < geometry.per_position(); ++i) lists[geometry.pair(i).emitter].push_back(i);
  return lists;
}

Recording::Arrivals arrivals_from(std::vector<float> traces) {
  return [traces = std::move(traces)](Index at, double gain, std::span<float> trace) {
    for (std::size_t t = 0; t < trace.size(); ++t)
      trace[t] += float(gain) * traces[at * trace.size() + t];
  };
}

}  // namespace

WaveScan::WaveScan(const Simulation& simulation, const Scanner& scanner, const Phantom& phantom,
                   double water_speed, const ScanGeometry& built, const Channels& channels,
                   const Context& context)
    : simulation_(simulation),
      settings_(simulation.waves.value_or(WaveSettings{})),
      scanner_(scanner),
      phantom_(phantom),
      channels_(channels),
      context_(context.reporting_once()),
      nominal_(simulation.geometry),
      water_{water_speed, 0, simulation.medium_density},
      pulse_(pulse_of(simulation, settings_, scanner)),
      frequency_(settings_.pulse.empty() ? simulation.frequency : pulse_.centre()),
      frame_(nominal_, settings_.dimensions),
      by_emitter_(measurements_by_emitter(simulation.geometry)) {
  if (settings_.snapshot_emitter >= std::ssize(simulation.geometry.emitters)) {
    throw InputError("snapshots.emitter is {}, but the last is {}", settings_.snapshot_emitter,
                     simulation.geometry.emitters.size() - 1);
  }
  place_elements(built);
  choose_length();
  plan_grid();
  choose_device();
}

void WaveScan::place_elements(const ScanGeometry& built) {
  const double side = std::max(settings_.element_width, settings_.element_height);
  if (side > std::max(nominal_.box().longest(), widest_element * water_.sound_speed / frequency_))
    throw InputError("array.width or height is {:g} m, more than the whole array; check its unit",
                     side);
  const ScanGeometry& drawn = simulation_.geometry;
  positions_.resize(drawn.positions());
  const auto place = [&](const std::vector<Point>& nominal, const std::vector<Point>& real,
                         auto role) {
    std::vector faces = with_faces(nominal, settings_.element_width, settings_.element_height);
    for (std::size_t i = 0; i < faces.size(); ++i) {
      faces[i].position = real[i];
      for (Index position = 0; position < drawn.positions(); ++position)
        (positions_[position].*role).push_back(frame_.placed(faces[i], position));
    }
  };
  place(drawn.emitters, built.emitters, &Position::emitters);
  place(drawn.receivers, built.receivers, &Position::receivers);
}

void WaveScan::choose_length() {
  const double wavelength = simulation_.medium_speed / frequency_;
  const double across = std::max(longest_pair(simulation_.geometry), wavelength);
  const double height = settings_.pulse.empty() ? 1 : pulse_.peak();  // of the envelope
  counts_ = nominal_counts / (height * spreading(frame_.dimensions(), across, 2 * pi / wavelength));

  // A line of elements waits for the echo from the phantom's far side.
  double path = across;
  const Box bounds = with_ends(phantom_.bounds(), nominal_.box());
  if (const auto facing = facing_of_line(nominal_); facing && bounds.longest() > 0) {
    const double depth = std::abs(dot(*facing, bounds.middle() - nominal_.box().middle())) +
                         norm(*facing * bounds.lengths()) / 2;
    path = std::hypot(across, 2 * depth);
  }
  format_ = choose_format(scanner_, frequency_, path / water_.sound_speed, pulse_.duration());
  const ScanGeometry& geometry = simulation_.geometry;
  require_memory(
      4.0 * format_.samples * double((geometry.positions() + 1) * geometry.per_position()),
      "the scan", "use fewer elements, poses, slices or samples");
  const double length = format_.samples / format_.sampling_rate;
  for (const double time : settings_.snapshot_times) {
    if (time <= length) continue;
    throw InputError("snapshots.times has {:g} s, but the traces end at {:g} s; check its unit",
                     time, length);
  }
}

void WaveScan::plan_grid() {
  std::vector<Element> elements;
  Box array;
  for (const Position& position : positions_) {
    for (const auto* role : {&position.emitters, &position.receivers})
      elements.insert(elements.end(), role->begin(), role->end());
  }
  for (const Element& element : elements) array.include(element.position);

  // The grid holds as much of the phantom as can echo in time. The rest runs on into the edge.
  const double margin =
      settings_.margin.value_or(water_.sound_speed * format_.samples / format_.sampling_rate / 2);
  bounds_ = {frame_.from_world(phantom_.bounds().low), frame_.from_world(phantom_.bounds().high)};
  Box kept = with_ends(bounds_, array);
  for (int axis = 0; axis < frame_.dimensions(); ++axis) {
    kept.low.at(axis) = std::max(kept.low[axis], array.low[axis] - margin);
    kept.high.at(axis) = std::min(kept.high[axis], array.high[axis] + margin);
  }
  const double slowest = std::min(phantom_.slowest(), water_.sound_speed);
  grid_ = plan_wave_grid({frame_.dimensions(), elements, kept, slowest, settings_.spacing}, pulse_);
  if (grid_.phase_error > 3 * phase_tolerance) {
    context_.observer.warn(
        fmt::format("with this rays.spacing, a pulse that crosses the array errs by about {:.0f}%; "
                    "the default gives under 1%",
                    100 * std::min(1.0, grid_.phase_error)));
  }
}

void WaveScan::choose_device() {
  const ScanGeometry& geometry = simulation_.geometry;
  const auto cells = double(grid_.cells.voxels());
  const double steps = format_.samples / format_.sampling_rate * water_.sound_speed /
                       grid_.spacing() / usual_courant;
  const auto shots = double((geometry.positions() + 1) * geometry.emitters.size());
  device_ = context_.device_for(cells * steps * shots / (cpu_rate * thread_count()));

  const auto object = double(volume(grid_.cells_around(bounds_, 0).size));
  const std::string cure =
      fmt::format("the grid has {} × {} × {} cells, so lower the frequency or shrink the array",
                  grid_.cells.size.x, grid_.cells.size.y, grid_.cells.size.z);
  context_.require_bytes(device_, medium_bytes * object + field_bytes * cells, cure);
  require_memory(filtering_bytes * object, "the phantom on the grid of the waves", cure);
  memory_ = context_.available_bytes(device_) - medium_bytes * object;
}

Propagator WaveScan::through_phantom(Index position) const {
  const auto cross = [&](Point from, Point to, std::vector<Stretch>& stretches) {
    phantom_.cross(frame_.to_world(from, position), frame_.to_world(to, position), stretches);
    // Less than the medium's is possible for rays, but the medium of waves absorbs nothing.
    for (Stretch& stretch : stretches)
      stretch.material.attenuation = std::max(0.0, stretch.material.attenuation);
  };
  const AbsorptionLaw law{frequency_, settings_.attenuation_power};
  return {device_, grid_, band_limit({bounds_, cross}, phantom_.around(), law, grid_), pulse_};
}

void WaveScan::record_position(const Propagator& propagator, Index position,
                               std::span<const Index> emitters, const Noise& noise,
                               std::span<float> traces, const Progress& progress) const {
  const ScanGeometry& geometry = simulation_.geometry;
  const Index start = position * geometry.per_position();
  const Index samples = format_.samples;
  const std::size_t receivers = geometry.receivers.size();
  Acquisition acquisition{.receivers = positions_[position].receivers,
                          .samples = format_.samples,
                          .sampling_rate = format_.sampling_rate,
                          .delays = std::vector<float>(emitters.size() * receivers)};
  for (const Index emitter : emitters) {
    for (const Index i : by_emitter_[emitter]) {
      const Pair pair = geometry.pair(i);
      acquisition.delays[acquisition.emitters.size() * receivers + pair.receiver] =
          float(channels_.delay(pair) + noise.draw(start + i, frequency_).time);
    }
    acquisition.emitters.push_back(positions_[position].emitters[emitter]);
  }
  const auto keep = [&](Index shot, std::span<const float> gather) {
    for (const Index i : by_emitter_[emitters[shot]]) {
      const double gain = counts_ * std::pow(10, -noise.draw(start + i, frequency_).loss / 20);
      std::ranges::transform(gather.subspan(geometry.pair(i).receiver * samples, samples),
                             &traces[(start + i) * samples],
                             [&](float value) { return float(gain * value); });
    }
  };
  record_gathers(propagator, pulse_, acquisition, memory_, keep, progress);
}

std::vector<float> WaveScan::record_shots(bool in_water) const {
  const ScanGeometry& geometry = simulation_.geometry;
  const Noise noise = in_water ? simulation_.noise.of_water_shot() : simulation_.noise;
  std::vector<Index> senders;
  for (Index emitter = 0; emitter < std::ssize(by_emitter_); ++emitter) {
    if (!by_emitter_[emitter].empty()) senders.push_back(emitter);
  }
  const Index positions = in_water ? 1 : geometry.positions();
  std::vector<float> traces(positions * geometry.per_position() * format_.samples);

  // Shots are numbered by position and then by sender. Each rank takes a run of them.
  Communicator& ranks = *context_.communicator;
  const Index count = std::ssize(senders);
  const Index first = ranks.first_of(positions * count, ranks.rank());
  const Index last = ranks.first_of(positions * count, ranks.rank() + 1);
  std::optional<Propagator> propagator;
  for (Index shot = first; shot < last; shot += count - shot % count) {
    const Index position = shot / count;
    if (!propagator || (frame_.dimensions() == 2 && !geometry.slice_z.empty())) {
      propagator.reset();
      propagator =
          in_water ? Propagator(device_, grid_, {water_}, pulse_) : through_phantom(position);
    }
    const auto own =
        std::span(senders).subspan(shot % count, std::min(count - shot % count, last - shot));
    record_position(*propagator, position, own, noise, traces, [&](double part) {
      context_.observer.progress(
          in_water ? "waves in water" : "waves in the phantom",
          (double(shot - first) + part * double(own.size())) / double(last - first));
    });
  }
  ranks.sum(traces);
  return traces;
}

Recording WaveScan::record() const {
  Recording recording{format_, frequency_, arrivals_from(record_shots(false))};
  if (scanner_.water_shot) recording.water = arrivals_from(record_shots(true));
  return recording;
}

std::optional<Snapshots> WaveScan::snapshots() const {
  const std::vector<double>& times = settings_.snapshot_times;
  if (times.empty() || !context_.communicator->is_root()) return {};
  waves::Block inner{{}, grid_.cells.size};
  for (int axis = 0; axis < frame_.dimensions(); ++axis) {
    inner.low.at(axis) = waves::edge_cells;
    inner.size.at(axis) -= 2 * waves::edge_cells;
  }
  const double bytes = 4 * double(times.size()) * double(volume(inner.size));
  require_memory(bytes, "the snapshots", "ask for fewer");
  const Propagator propagator = through_phantom(0);
  context_.require_bytes(device_, bytes + propagator.bytes_per_shot(), "ask for fewer snapshots");

  Snapshots snapshots{frame_.axes(grid_.cells, inner), settings_.snapshot_emitter, times};
  snapshots.pressure =
      record_snapshots(propagator, pulse_, positions_[0].emitters[snapshots.emitter], times, inner,
                       [&](double part) { context_.observer.progress("snapshots", part); });
  for (float& value : snapshots.pressure) value *= float(counts_);
  return snapshots;
}

}  // namespace recon
