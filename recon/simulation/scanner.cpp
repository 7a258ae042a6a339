#include "recon/simulation/scanner.hpp"

#include "kernels/runtime/error.hpp"
#include "recon/core/random.hpp"

namespace recon {
namespace {

// Added to the seed, so that each kind of chance has numbers of its own.
enum Stream : std::uint64_t {
  positions = 1ULL << 32,
  channels = 2ULL << 32,
  object_noise = 3ULL << 32,
  water_noise = 4ULL << 32
};

/// What the two shots share.
struct Recorder {
  ScanGeometry geometry;
  Channels channels;
  TraceFormat format;
  double frequency;
  float crosstalk;
};

class SimulatedSource final : public TraceSource {
 public:
  SimulatedSource(std::shared_ptr<const Recorder> recorder, Index traces,
                  Recording::Arrivals arrivals, std::uint64_t seed)
      : recorder_(std::move(recorder)),
        traces_(traces),
        arrivals_(std::move(arrivals)),
        seed_(seed) {}

  [[nodiscard]] std::string name() const override { return "the simulated signals"; }
  [[nodiscard]] TraceFormat format() const override { return recorder_->format; }
  [[nodiscard]] Index traces() const override { return traces_; }
  [[nodiscard]] bool is_concurrent() const override { return true; }

  void read(Index first, Index count, void* samples) const override {
    std::vector<float> trace(format().samples);
    auto* counts = static_cast<std::int16_t*>(samples);
    auto* floats = static_cast<float*>(samples);
    for (Index at = first; at < first + count; ++at) {
      const Pair pair = recorder_->geometry.pair(at % recorder_->geometry.per_position());
      const Channel& receiver = recorder_->channels.receivers[pair.receiver];
      fill_with_noise(at, receiver, trace);
      arrivals_(at, recorder_->channels.emitters[pair.emitter].gain * receiver.gain, trace);
      for (float& value : trace) value = std::clamp(value, -receiver.limit, receiver.limit);
      if (format().type == SampleType::float32) {
        floats = std::ranges::copy(trace, floats).out;
      } else {
        for (const float value : trace)
          *counts++ = std::int16_t(value + std::copysign(0.5F, value));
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

  std::shared_ptr<const Recorder> recorder_;
  Index traces_;
  Recording::Arrivals arrivals_;
  std::uint64_t seed_;
};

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

Channels build_channels(const Scanner& scanner, const ScanGeometry& geometry, std::uint64_t seed) {
  const ScannerFaults& faults = scanner.faults;
  Index drawn = 0;
  const auto draw = [&] {
    Random random(seed + channels, drawn++);
    const auto [gain, delay] = random.normal_pair();
    return Channel{std::exp(faults.gain * gain), faults.delay * delay,
                   float(faults.offset * random.normal_pair()[0]), float(scanner.noise),
                   scanner.type == SampleType::int16 ? INT16_MAX : HUGE_VALF};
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
  spoil(faults.clipped, [](Channel& channel) { channel.limit = nominal_counts / 10; });
  return all;
}

TraceFormat choose_format(const Scanner& scanner, double frequency, double latest,
                          double duration) {
  const double rate = scanner.sampling_rate.value_or(4 * frequency);
  if (rate < 2 * frequency * (1 + scanner.bandwidth / 2)) {
    throw InputError("signals.sampling_rate, {:g} Hz, is too low for a pulse of {:g} Hz; raise it",
                     rate, frequency);
  }
  const double needed = rate * (1.1 * latest + 2 * duration);
  return {scanner.samples.value_or(int(std::min(1e6, needed))), rate, 0, scanner.type};
}

double longest_pair(const ScanGeometry& geometry) {
  double longest = 0;
  for (Index at = 0; at < geometry.per_position(); ++at)
    longest = std::max(longest, geometry.length(at));
  return longest;
}

Signals digitise(const Scanner& scanner, const ScanGeometry& geometry, const Channels& channels,
                 Recording recording, std::uint64_t seed) {
  const auto recorder = std::make_shared<Recorder>(Recorder{
      geometry, channels, recording.format, recording.frequency, float(scanner.faults.crosstalk)});
  Signals signals{
      std::make_shared<SimulatedSource>(recorder, geometry.positions() * geometry.per_position(),
                                        std::move(recording.object), seed + object_noise)};
  if (scanner.water_shot) {
    signals.water = std::make_shared<SimulatedSource>(
        recorder, geometry.per_position(), std::move(recording.water), seed + water_noise);
  }
  return signals;
}

}  // namespace recon
