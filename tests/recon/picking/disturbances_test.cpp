// Picking a ring's traces through what a scanner does to them.

#include "recon/picking/pick_traces.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/every.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"
#include "tests/support/signals.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

RECON_DEVICE_SUITE(Disturbances);

/// A ring of 32 whose longer rays are late by up to `most`, and its pulses shape(time - arrival).
struct LateRing {
  using Shape = std::function<double(Index, double)>;

  [[nodiscard]] double delay(Index at) const {
    return most * std::max(0.0, geometry.length(at) / 0.01 - 3);
  }

  [[nodiscard]] Scan scan(const Shape& object, const Shape& water) const {
    const auto arriving = [*this](const Shape& shape, double share) -> Shape {
      if (!shape) return {};
      return [=, *this](Index at, double time) {
        return shape(at, time - 4e-6 - geometry.length(at) / 1500 - share * delay(at));
      };
    };
    return formula_scan(geometry, {.samples = 500, .sampling_rate = 10e6}, arriving(object, 1),
                        arriving(water, 0));
  }

  /// NaN counts as wrong.
  [[nodiscard]] int count_wrong(const Scan& picked) const {
    int wrong = 0;
    for (Index at = 0; at < geometry.per_position(); ++at)
      wrong +=
          int(geometry.length(at) > 0 && !(std::abs(picked.readings.delay[at] - delay(at)) < 2e-8));
    return wrong;
  }

  double most = 900e-9;
  ScanGeometry geometry = ring_array(32, 0.02);
};

double plain(Index /*at*/, double time) { return burst(time, 2e6); }

TEST_P(Disturbances, HumAndASteadyToneAreNoPulse) {
  const auto disturbed = [](Index at, double time) {
    return plain(at, time) + std::sin(2e5 * time + double(at)) + 0.1 * std::sin(24e6 * time);
  };
  const LateRing ring;
  Scan scan = ring.scan(disturbed, disturbed);
  EXPECT_NEAR(pick(scan, {}, GetParam()).picks.frequency, 2e6, 5e4);
  EXPECT_EQ(ring.count_wrong(scan), 0);
}

/// A time, from the pulse's, that has nothing to do with the ray and is clear of the pulse.
double stray_time(Index at) {
  return (at % 3 == 0 ? 1 : -1) * (1.5e-6 + 1e-7 * double(at * 7 % 23));
}

TEST_P(Disturbances, SpikesAreNoPulse) {
  const auto spiked = [](Index at, double time) {
    return plain(at, time) + (std::abs(time - stray_time(at)) < 5e-8 ? 2 : 0);
  };
  const LateRing ring;
  for (const LateRing::Shape& water :
       {LateRing::Shape(spiked), LateRing::Shape(plain), LateRing::Shape()}) {
    Scan scan = ring.scan(spiked, water);
    pick(scan, {}, GetParam());
    EXPECT_EQ(ring.count_wrong(scan), 0);
    EXPECT_NEAR(scan.readings.loss[16], 0, 0.05);
  }
}

TEST_P(Disturbances, ClippedRingingPulsesKeepTheirCycleAndGiveNoLoss) {
  const auto ringing = [](double gain) {
    return [=](Index, double time) {
      const double cycles = std::max(0.0, time * 1.5e6);
      const double envelope = std::exp(-cycles / 2.5) * (1 - std::exp(-3 * cycles));
      return std::clamp(gain * envelope * std::sin(2 * std::numbers::pi * cycles), -1.1, 1.1);
    };
  };
  const LateRing ring;
  const auto object = [&](Index at, double time) {
    return ringing(8 - 6e6 * ring.delay(at))(at, time);
  };
  for (const LateRing::Shape& water : {LateRing::Shape(ringing(8)), LateRing::Shape()}) {
    Scan scan = ring.scan(object, water);
    pick(scan, {}, GetParam());
    EXPECT_EQ(ring.count_wrong(scan), 0);
    // Without a water shot there is nothing to refer the losses to.
    EXPECT_EQ(scan.readings.loss.size(), water ? 32 * 32 : 0);
    EXPECT_THAT(scan.readings.loss, ::testing::Each(::testing::IsNan()));
  }
}

TEST_P(Disturbances, FindsTheFewPulsesThatAreFarLaterThanTheRest) {
  const auto object = [](Index at, double time) {
    return plain(at, time - (at == 2 * 32 + 13 || at == 13 * 32 + 2 ? 3e-6 : 0));
  };
  Scan scan = LateRing{0}.scan(object, plain);
  pick(scan, {}, GetParam());
  EXPECT_NEAR(scan.readings.delay[2 * 32 + 13], 3e-6, 1e-9);
}

TEST_P(Disturbances, StereoFollowsJumpsBetweenNeighbours) {
  const auto jump = [](Index at) { return at % 5 == 0 ? 600e-9 : 0; };
  Scan scan =
      LateRing{0}.scan([&](Index at, double time) { return plain(at, time - jump(at)); }, plain);
  pick(scan, {.picker = Picker::stereo, .repair = false}, GetParam());
  for (Index at = 1; at < 32; ++at) EXPECT_NEAR(scan.readings.delay[at], jump(at), 1e-9) << at;
}

TEST(Signals, AChangeOfTriggerOrGainBetweenTheShotsIsTakenOut) {
  const LateRing ring;
  Scan scan = ring.scan(plain, [](Index at, double time) { return plain(at, time - 3e-7) / 4; });
  Warnings warnings;
  pick(scan, {}, cpu, warnings.observer);
  EXPECT_THAT(warnings.all, ElementsAre(HasSubstr("300 ns earlier"), HasSubstr("12 dB stronger")));
  EXPECT_EQ(ring.count_wrong(scan), 0);
  EXPECT_NEAR(scan.readings.loss[16], 0, 0.01);

  // Another medium delays each ray in proportion to its length, and that is kept.
  const auto slower = [&](Index at, double time) {
    return plain(at, time - 2e-5 * ring.geometry.length(at));
  };
  scan = LateRing{0}.scan(slower, plain);
  pick(scan);
  EXPECT_NEAR(scan.readings.delay[16], 800e-9, 1e-9);
}

TEST(Signals, NearlyHalfOfTheArrayMayBeReversed) {
  const auto wired = [](Index at, double time) {
    return ((at / 32 < 15) == (at % 32 < 15) ? 1 : -1) * plain(at, time);
  };
  const LateRing ring;
  Scan scan = ring.scan(wired, {});
  EXPECT_EQ(pick(scan).calibration.faults.having(fault_reversed).emitters.size(), 15);
  EXPECT_EQ(ring.count_wrong(scan), 0);
}

TEST(Signals, AStackOfLikeSlicesIsPickedAsOneOfThem) {
  const auto varied = [](Index at, double time) {
    return burst(time, 2e6, 0.6 + 0.2 * std::sin(at % 1024));
  };
  LateRing ring;
  Scan one = ring.scan(varied, {});
  ring.geometry.slice_z = {0, 0.001, 0.002};
  Scan stack = ring.scan(varied, {});
  EXPECT_EQ(plan_picking(stack, {}).model.re, plan_picking(one, {}).model.re);
}

TEST(Signals, RefusesPulsesThatFollowNoRay) {
  const auto stray = [](Index at, double time) { return plain(at, time - 2e-5 - stray_time(at)); };
  Scan scan = formula_scan(LateRing{}.geometry, {.samples = 400, .sampling_rate = 10e6}, stray, {});
  EXPECT_THAT(refusal([&] { pick(scan); }), HasSubstr("interference"));
}

}  // namespace
}  // namespace recon::testing
