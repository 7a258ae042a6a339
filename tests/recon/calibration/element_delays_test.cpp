#include <random>

#include "recon/pipeline.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/every.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

constexpr int elements = 96;

const Scan& sound_scan() {
  static const Scan scan =
      simulate({.geometry = ring_array(elements, 0.1), .noise = {20e-9, 0, 0.01}});
  return scan;
}

Scan delayed(const std::vector<float>& sending, const std::vector<float>& receiving) {
  Scan scan = sound_scan();
  for (int at = 0; float& time : scan.readings.tof) {
    time += sending[at / elements] + receiving[at % elements];
    ++at;
  }
  return scan;
}

/// RMS, against the delays of the sound scan.
double error_of(const Problem& problem) {
  const std::vector<float> want = prepare(sound_scan(), {}).measurements.delay;
  double squares = 0;
  for (std::size_t i = 0; i < want.size(); ++i)
    squares += std::pow(problem.measurements.delay.at(i) - want[i], 2);
  return std::sqrt(squares / double(want.size()));
}

TEST(ElementDelays, OneLateChannelIsNamedAndMended) {
  for (const float late : {1e-6F, -3e-6F}) {
    std::vector<float> receiving(elements);
    receiving[17] = late;
    Warnings warnings;
    const Scan scan = delayed(std::vector<float>(elements), receiving);
    EXPECT_LT(error_of(prepare(scan, {}, {.observer = warnings.observer})), 2e-9);
    EXPECT_THAT(warnings.all, ElementsAre(HasSubstr("taken off /tof, at receiver 17 (")));
    EXPECT_GT(error_of(prepare(scan, {.picking = {.calibrate = false}})), 1.5e-8);
  }
}

TEST(ElementDelays, WaterComesOutFlatWithALateReceiver) {
  Scan scan = uniform_scan(ring_array(32, 0.1));
  for (int emitter = 0; emitter < 32; ++emitter) scan.readings.tof[32 * emitter + 5] += 2e-7F;
  EXPECT_THAT(prepare(scan, {}).measurements.delay, Every(FloatNear(0, 1e-9F)));
}

TEST(ElementDelays, EveryChannelMayHaveItsOwn) {
  for (const int seed : {1, 2, 3}) {
    std::mt19937 random(seed);
    std::normal_distribution<float> cable(1e-6F, 1.5e-7F);
    std::vector<float> sending(elements);
    std::vector<float> receiving(elements);
    for (float& delay : sending) delay = cable(random);
    for (float& delay : receiving) delay = cable(random);
    EXPECT_LT(error_of(prepare(delayed(sending, receiving), {})), 2e-8) << seed;
  }
}

TEST(ElementDelays, LayersBetweenBoreholesAreLeftAlone) {
  std::mt19937 random(4);
  std::uniform_real_distribution<double> share(0, 1);
  for (int trial = 0; trial < 20; ++trial) {
    Scan scan{.reference_speed = 1500};
    for (int i = 0; i < 64; ++i) {
      scan.geometry.emitters.push_back({0, i / 320.0, 0});
      scan.geometry.receivers.push_back({0.08, i / 320.0, 0});
    }
    const double bottom = 0.15 * share(random);
    const double top = bottom + 0.005 + 0.05 * share(random);
    const double contrast = 0.2 * share(random) - 0.1;
    for (const Point from : scan.geometry.emitters) {
      for (const Point to : scan.geometry.receivers) {
        const double low = std::min(from.y, to.y);
        const double high = std::max(from.y, to.y) + 1e-9;
        const double inside = std::max(0.0, std::min(high, top) - std::max(low, bottom));
        scan.readings.tof.push_back(
            float(norm(to - from) / 1500 * (1 + contrast * inside / (high - low))));
      }
    }
    Warnings warnings;
    prepare(scan, {}, {.observer = warnings.observer});
    EXPECT_THAT(warnings.all, Not(Contains(HasSubstr("channel delays")))) << trial;
  }
}

}  // namespace
}  // namespace recon::testing
