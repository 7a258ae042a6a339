#include "recon/simulation/scanner.hpp"

#include "kernels/runtime/error.hpp"
#include "recon/core/random.hpp"

namespace recon {
namespace {

constexpr double two_pi = 2 * std::numbers::pi;
constexpr double amplitude = 3000;

// Added to the seed, so that each kind of chance has numbers of its own.
enum Stream : std::uint64_t {
  positions = 1ULL << 32,
  channels = 2ULL << 32,
  object_noise = 3ULL << 32,
  water_noise = 4ULL << 32
};

struct Channel {
  double gain = 1;
  double delay = 0;
  float offset = 0;
  float noise = 0;
  float limit = INT16_MAX;
};

struct Channels {
  std::vector<Channel> emitters;
  std::vector<Channel> receivers;
};

Channels build_channels(const Scanner& scanner, const ScanGeometry& geometry, std::uint64_t seed) {
  const ScannerFaults& faults = scanner.faults;
  Index drawn = 0;
  const auto draw = [&] {
    Random random(seed + channels, drawn++);
    const auto [gain, delay] = random.normal_pair();
    return Channel{std::exp(faults.gain * gain), faults.delay * delay,
                   float(faults.offset * random.normal_pair()[0]), float(scanner.noise)};
  };
  Channels all{std::vector<Channel>(geometry.emitters.size()),
               std::vector<Channel>(geometry.receivers.size())};
  std::ranges::generate(all.emitters, draw);
  std::ranges::generate(all.receivers, draw);

  const auto spoil = [&](const std::vector<int>& elements, const auto& change) {
    for (const int element : elements) {
      if (element >= std::ssize(all.receivers)) {
        throw InputError("signals.faults names element {}, but the last is {}", element,
                         all.receivers.size() - 1);
      }
      change(all.receivers[element]);
      if (geometry.emitters == geometry.receivers) change(all.emitters[element]);
    }
  };
  spoil(faults.dead, [](Channel& channel) { channel.gain = 0; });
  spoil(faults.reversed, [](Channel& channel) { channel.gain *= -1; });
  spoil(faults.noisy, [](Channel& channel) { channel.noise *= 10; });
  spoil(faults.clipped, [](Channel& channel) { channel.limit = amplitude / 10; });
  return all;
}

/// What the two shots share.
struct Recorder {
  ScanGeometry geometry;
  Channels channels;
  TraceFormat format;
  double frequency;
  double duration;  ///< s, the standard deviation of the envelope
  double longest;   ///< m, of the rays
  float crosstalk;

  /// From the emission to the pulse's centre.
  [[nodiscard]] double latency() const { return 4 * duration; }
};

class SimulatedSource final : public TraceSource {
 public:
  SimulatedSource(std::shared_ptr<const Recorder> recorder, Readings readings, std::uint64_t seed)
      : recorder_(std::move(recorder)), readings_(std::move(readings)), seed_(seed) {}

  [[nodiscard]] std::string name() const override { return "the simulated signals"; }
  [[nodiscard]] TraceFormat format() const override { return recorder_->format; }
  [[nodiscard]] Index traces() const override { return std::ssize(readings_.tof); }
  [[nodiscard]] bool is_concurrent() const override { return true; }

  void read(Index first, Index count, void* samples) const override {
    std::vector<float> trace(format().samples);
    auto* counts = static_cast<std::int16_t*>(samples);
    for (Index at = first; at < first + count; ++at) {
      const Pair pair = recorder_->geometry.pair(at % recorder_->geometry.per_position());
      const Channel& receiver = recorder_->channels.receivers[pair.receiver];
      fill_with_noise(at, receiver, trace);
      if (!std::isnan(readings_.tof[at]))
        add_pulse(at, recorder_->channels.emitters[pair.emitter], receiver, trace);
      for (const float value : trace) {
        *counts++ = std::int16_t(std::clamp(value, -receiver.limit, receiver.limit) +
                                 std::copysign(0.5F, value));
      }
    }
  }

 private:
  void fill_with_noise(Index at, const Channel& receiver, std::vector<float>& trace) const {
    Random random(seed_, at);
    for (float& value : trace) value = receiver.offset + receiver.noise * random.roughly_normal();
    const auto ringing = std::size_t(4 * format().sampling_rate / recorder_->frequency);
    for (std::size_t t = 0; t < std::min(ringing, trace.size()); ++t) {
      trace[t] += recorder_->crosstalk * random.roughly_normal();
    }
  }

  /// Attenuation in proportion to frequency leaves a Gaussian pulse Gaussian, at a lower frequency.
  void add_pulse(Index at, const Channel& emitter, const Channel& receiver,
                 std::vector<float>& trace) const {
    const Recorder& recorder = *recorder_;
    const double nepers = readings_.loss.empty() ? 0 : readings_.loss[at] * std::numbers::ln10 / 20;
    const double drop =
        std::min(0.5, nepers * std::pow(two_pi * recorder.duration * recorder.frequency, -2));
    const double height = amplitude * emitter.gain * receiver.gain *
                          std::exp(-nepers * (1 - drop / 2)) *
                          std::sqrt(recorder.longest / recorder.geometry.length(at));
    const double rate = recorder.format.sampling_rate;
    const double centre =
        rate * (readings_.tof[at] + recorder.latency() + emitter.delay + receiver.delay);
    const double width = rate * recorder.duration;
    const double turn = two_pi * recorder.frequency * (1 - drop) / rate;
    const auto last = Index(std::min(centre + 5 * width, double(trace.size())));
    for (auto t = Index(std::max(0.0, centre - 5 * width)); t < last; ++t) {
      const double lag = double(t) - centre;
      trace[t] += float(height * std::exp(-lag * lag / (2 * width * width)) * std::sin(turn * lag));
    }
  }

  std::shared_ptr<const Recorder> recorder_;
  Readings readings_;
  std::uint64_t seed_;
};

TraceFormat choose_format(const Scanner& scanner, const Recorder& recorder, const Readings& water) {
  const double rate = scanner.sampling_rate.value_or(4 * recorder.frequency);
  if (rate < 2 * recorder.frequency * (1 + scanner.bandwidth / 2)) {
    throw InputError("signals.sampling_rate, {:g} Hz, is too low for a pulse of {:g} Hz; raise it",
                     rate, recorder.frequency);
  }
  float latest = 0;
  for (const float time : water.tof) latest = std::fmax(latest, time);
  const double needed = rate * (1.1 * latest + 4 * recorder.latency());
  return {scanner.samples.value_or(int(std::min(1e6, needed))), rate, 0, SampleType::int16};
}

}  // namespace

ScanGeometry displaced(ScanGeometry geometry, double displacement, std::uint64_t seed) {
  const bool shared = geometry.emitters == geometry.receivers;
  const double per_axis = displacement / std::sqrt(geometry.dimensions);
  Index drawn = 0;
  for (std::vector<Point>* role : {&geometry.emitters, &geometry.receivers}) {
    for (Point& point : *role) {
      Random random(seed + positions, drawn++);
      for (int axis = 0; axis < geometry.dimensions; ++axis)
        point.at(axis) += per_axis * random.normal_pair()[0];
    }
  }
  if (shared) geometry.receivers = geometry.emitters;
  return geometry;
}

Signals record_signals(const Scanner& scanner, const ScanGeometry& geometry, Readings object,
                       Readings water, std::uint64_t seed) {
  constexpr double widths_at_half_height = 2.3548;
  const double frequency = object.loss_frequency;
  const auto recorder = std::make_shared<Recorder>(
      Recorder{.geometry = geometry,
               .channels = build_channels(scanner, geometry, seed),
               .frequency = frequency,
               .duration = widths_at_half_height / (two_pi * scanner.bandwidth * frequency),
               .crosstalk = float(scanner.faults.crosstalk)});
  for (Index at = 0; at < geometry.per_position(); ++at)
    recorder->longest = std::max(recorder->longest, geometry.length(at));
  recorder->format = choose_format(scanner, *recorder, water);

  Signals signals{
      std::make_shared<SimulatedSource>(recorder, std::move(object), seed + object_noise)};
  if (scanner.water_shot) {
    water.tof.resize(geometry.per_position());
    signals.water =
        std::make_shared<SimulatedSource>(recorder, std::move(water), seed + water_noise);
  }
  return signals;
}

}  // namespace recon
