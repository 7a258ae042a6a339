#include <random>

#include "io/arrays/array_file.hpp"
#include "recon/picking/pick_traces.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"
#include "tests/support/signals.hpp"

namespace recon::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

RECON_DEVICE_SUITE(Picking);

const ScanGeometry one_pair{.emitters = {{0, 0}}, .receivers = {{0.06, 0}}};
constexpr double travel = 40e-6;
constexpr TraceFormat at_20_megahertz{.samples = 1200, .sampling_rate = 20e6};

/// A pulse of 2.5 MHz on the one pair.
FormulaSource::Formula pulse(double late, double gain = 1) {
  return [=](Index, double time) { return gain * burst(time - travel - late, 2.5e6); };
}

Simulation small_scanner(ScanGeometry geometry) {
  return {.geometry = std::move(geometry), .frequency = 1.5e6, .scanner = Scanner{}};
}

/// Against the exact integrals, over all pairs that have both; and how many have.
std::pair<double, Index> delay_error(const Scan& picked, Simulation simulation) {
  simulation.scanner.reset();
  const std::vector<float> exact = simulate(simulation).readings.tof;
  double squares = 0;
  Index count = 0;
  for (Index at = 0; at < std::ssize(exact); ++at) {
    const double error = picked.readings.delay[at] +
                         simulation.geometry.length(at) / simulation.medium_speed - exact[at];
    if (!std::isnan(error)) squares += error * error, ++count;
  }
  return {std::sqrt(squares / double(count)), count};
}

TEST_P(Picking, SkipsNoCycleAndReportsAnInvertedPulse) {
  for (const double polarity : {1, -1}) {
    Scan scan = formula_scan(one_pair, at_20_megahertz, pulse(437e-9, polarity), pulse(0));
    Warnings warnings;
    const auto [picks, calibration] = pick(scan, {}, GetParam(), warnings.observer);
    EXPECT_NEAR(scan.readings.delay[0], 437e-9, 1e-9);
    EXPECT_EQ(calibration.faults.shot_inverted, polarity < 0);
    if (polarity < 0) {
      EXPECT_THAT(warnings.all, Contains(HasSubstr("reversed polarity")));
    }
  }
}

TEST_P(Picking, EveryPickerIsFinerThanASample) {
  std::mt19937 random(4);
  for (const Picker picker :
       {Picker::combined, Picker::correlation, Picker::envelope, Picker::aic, Picker::stereo}) {
    for (int trial = 0; trial < 6; ++trial) {
      const double late = std::uniform_real_distribution(-3e-6, 3e-6)(random);
      const double gain = std::pow(10, trial * 3 - 9);
      Scan scan = formula_scan(one_pair, at_20_megahertz, pulse(late, gain / 5), pulse(0, gain));
      pick(scan, {.picker = picker}, GetParam());
      EXPECT_NEAR(scan.readings.delay[0], late, picker == Picker::aic ? 25e-9 : 8e-9)
          << picker_names[int(picker)];
    }
  }
}

TEST_P(Picking, FlagsPulsesThatRunOffTheTraceAndEmptyTraces) {
  const std::array centres{5e-6, 0.3e-6, 0.0, 9.9e-6, 5e-6, 5e-6};
  const ScanGeometry geometry{.emitters = {{0, 0}}, .receivers = std::vector(6, Point{0.0075, 0})};
  const auto object = [&](Index at, double time) {
    return at == 4 ? 0 : at == 5 ? NAN : burst(time - centres[at], 2.5e6);
  };
  Scan scan = formula_scan(geometry, {.samples = 200, .sampling_rate = 20e6}, object,
                           [](Index, double time) { return burst(time - 5e-6, 2.5e6); });
  pick(scan, {}, GetParam());
  const std::vector<float>& delay = scan.readings.delay;
  EXPECT_NEAR(delay[0], 0, 1e-10);
  for (int at = 1; at < 4; ++at) {
    EXPECT_FALSE(std::abs(delay[at] - (centres[at] - 5e-6)) > 20e-9) << at;
  }
  EXPECT_TRUE(std::isnan(delay[4]) && std::isnan(delay[5]));
}

TEST_P(Picking, TakesTheFirstArrivalButNoFaintArtefact) {
  const auto object = [](Index at, double time) {
    return pulse(-3e-6, 0.1)(at, time) + pulse(300e-9, 0.6)(at, time) + pulse(3e-6)(at, time);
  };
  Scan scan = formula_scan(one_pair, at_20_megahertz, object, pulse(0));
  const auto [picks, calibration] = pick(scan, {.max_delay = 5e-6}, GetParam());
  EXPECT_NEAR(scan.readings.delay[0], 300e-9, 5e-9);
  // The envelope is at a twentieth 2.45 standard deviations before its peak.
  EXPECT_NEAR(picks.onset[0], travel + 300e-9 - 2.45 * 0.7 / 2.5e6, 50e-9);
}

/// The onset, in samples, of a lone trace.
double onset_in(const std::vector<double>& trace, Device device) {
  Scan scan = formula_scan(one_pair, {.samples = int(trace.size()), .sampling_rate = 1e7},
                           [&](Index, double time) { return trace[std::lround(time * 1e7)]; }, {});
  return 1e7 * pick(scan, {.time_zero = 0}, device).picks.onset[0];
}

TEST_P(Picking, FindsTheOnsetsOfMeasuredPulses) {
#ifndef RECON_HAS_MATIO
  GTEST_SKIP() << "built without matio";
#endif
  // By Roberts et al. (open-UST). A faint artefact precedes the first, and an echo follows the
  // second.
  RECON_REQUIRE_DATA(path, "open-ust/time_of_arrival_example_data.mat");
  const auto file = open_arrays(path);
  // Each has a period of 10 samples, and begins with a crest of under a tenth of its height.
  for (const auto& [name, first_crest] : {std::pair("expA", 163.5), std::pair("expB", 58.5)}) {
    const std::vector trace = require_array(*file, path, name)->values<double>();
    EXPECT_NEAR(onset_in(trace, GetParam()), first_crest, 2.5) << name;
  }
}

TEST_P(Picking, ABurstMayNearlyFillItsTraceButNotOverrunIt) {
  const auto six_cycles = [](int start) {
    std::vector<double> trace(100);
    for (int t = start; t < 100; ++t) {
      const auto swell = [&](int from) {
        return 1 - std::exp(-std::pow(std::max(0, t - from) / 10.0, 2));
      };
      trace[t] = (swell(start) - swell(start + 62)) * std::sin(0.6 * (t - start));
    }
    return trace;
  };
  EXPECT_NEAR(onset_in(six_cycles(25), GetParam()), 25, 3);
  EXPECT_THAT(refusal([&] { onset_in(six_cycles(60), GetParam()); }), HasSubstr("whole pulse"));
}

TEST_P(Picking, LossIsInDecibelsOfAmplitude) {
  const auto scaled = [](double gain) {
    return [=](Index, double time) { return gain * burst(time - travel, 2e6); };
  };
  Scan scan = formula_scan(one_pair, at_20_megahertz, scaled(0.631), scaled(1));
  pick(scan, {}, GetParam());
  EXPECT_NEAR(scan.readings.loss[0], 4, 0.01);
  EXPECT_NEAR(scan.readings.loss_frequency, 2e6, 1e4);

  // 40 mm at 0.5 dB/(cm·MHz), applied to each frequency of a broad pulse.
  const auto absorbed = [](double decibels_per_hertz) {
    return [=](Index, double time) {
      double sum = 0;
      for (int k = 1; k <= 80 && std::abs(time - travel) < 5e-6; ++k) {
        const double f = k * 50e3;
        sum += std::exp(-std::pow((f - 2e6) / 0.6e6, 2) / 2) *
               std::pow(10, -decibels_per_hertz * f / 20) *
               std::cos(2 * std::numbers::pi * f * (time - travel));
      }
      return sum;
    };
  };
  scan = formula_scan(one_pair, at_20_megahertz, absorbed(2e-6), absorbed(0));
  pick(scan, {}, GetParam());
  EXPECT_NEAR(scan.readings.loss[0] * 2e6 / scan.readings.loss_frequency, 4, 0.02);
}

TEST_P(Picking, AveragesRepeatedPairsThatWereRecorded) {
  ScanGeometry geometry{.emitters = {{0, 0}}, .receivers = {{0.06, 0}, {0, 0.06}}};
  geometry.pairs = {{0, 0}, {0, 1}, {0, 0}, {0, 0}};
  const auto object = [](Index at, double time) {
    const std::array disturbance{0.4, 0.0, -0.4};
    return at == 3 ? 0 : pulse(150e-9, 0.5)(at, time) + pulse(0, disturbance[at])(at, time);
  };
  Scan scan = formula_scan(geometry, at_20_megahertz, object, pulse(0));
  pick(scan, {}, GetParam());
  for (const int at : {0, 1}) {
    EXPECT_NEAR(scan.readings.delay[at], 150e-9, 1e-9);
    EXPECT_NEAR(scan.readings.loss[at], 6.02, 0.02);
  }
  EXPECT_TRUE(std::isnan(scan.readings.delay[2]));
}

TEST_P(Picking, CompressesACodedExcitation) {
  const auto chirp = [](double time) {
    const double u = time / 10e-6;
    return u < 0 || u > 1 ? 0
                          : std::sin(std::numbers::pi * u) *
                                std::sin(2 * std::numbers::pi * (15 * u + 10 * u * u));
  };
  std::mt19937 random(2);
  std::vector<double> noise(1200);
  for (double& value : noise) value = std::normal_distribution(0.0, 0.15)(random);
  Scan scan = formula_scan(
      one_pair, at_20_megahertz,
      [&](Index, double time) {
        return 0.5 * chirp(time - travel + 633e-9) + noise[std::lround(time * 20e6)];
      },
      [&](Index, double time) { return chirp(time - travel); });
  for (int t = 0; t < 300; ++t) scan.signals.excitation.push_back(chirp(t / 20e6));
  pick(scan, {}, GetParam());
  EXPECT_NEAR(scan.readings.delay[0], -633e-9, 15e-9);
}

TEST_P(Picking, NamesFaultyElementsAndPicksThroughThem) {
  for (const bool water_shot : {true, false}) {
    Simulation simulation = small_scanner(ring_array(48, 0.06));
    simulation.scanner->water_shot = water_shot;
    simulation.scanner->faults = {.dead = {3, 20},
                                  .reversed = {0, 31},
                                  .noisy = {7},
                                  .clipped = {40},
                                  .gain = 0.2,
                                  .delay = 80e-9,
                                  .offset = 40,
                                  .crosstalk = 4000};
    Scan scan = simulate(simulation);
    const Faults faults = pick(scan, {}, GetParam()).calibration.faults;
    EXPECT_EQ(name_faulty(faults, fault_dead, scan.geometry), "elements 3, 20");
    EXPECT_EQ(name_faulty(faults, fault_reversed, scan.geometry), "elements 0, 31");
    EXPECT_EQ(name_faulty(faults, fault_noisy, scan.geometry), "receiver 7");
    EXPECT_EQ(name_faulty(faults, fault_clipped, scan.geometry), "receiver 40");
    EXPECT_FALSE(faults.shot_inverted);
    const auto [error, count] = delay_error(scan, simulation);
    EXPECT_LT(error, 8e-9);
    EXPECT_GT(count, 0.98 * 46 * 45);
    EXPECT_GT(scan.readings.sigma[31 * 48 + 7], scan.readings.sigma[31 * 48 + 8]);
    EXPECT_TRUE(std::isnan(scan.readings.loss[16 * 48 + 40]));
    EXPECT_TRUE(std::isfinite(scan.readings.loss[16 * 48 + 41]));
  }
}

TEST_P(Picking, ABowlInSeveralPosesSharesOneWaterShot) {
  Simulation simulation = small_scanner(bowl_array(20, 40, 0.06));
  simulation.geometry.poses = screw_poses(3, 0.3, 0.002);
  Scan scan = simulate(simulation);
  scan.reference_speed.reset();
  Warnings warnings;
  pick(scan, {}, GetParam(), warnings.observer);
  const auto [error, count] = delay_error(scan, simulation);
  EXPECT_LT(error, 3e-9);
  EXPECT_GT(count, 0.98 * 3 * 800);
  EXPECT_NEAR(scan.reference_speed.value_or(0), 1500, 0.05);
  EXPECT_EQ(scan.readings.loss_scatter, 0);

  simulation.scanner.reset();
  const std::vector<float> exact = simulate(simulation).readings.loss;
  for (std::size_t at = 0; at < exact.size(); ++at) {
    if (std::isnan(scan.readings.delay[at])) continue;  // few, as counted above
    ASSERT_NEAR(scan.readings.loss[at] * 1.5e6 / scan.readings.loss_frequency, exact[at], 0.3)
        << at;
  }
}

TEST_P(Picking, AShareOfTheEmittersGetsTheSamePicks) {
  const Scan scan = simulate(small_scanner(ring_array(16, 0.05)));
  const PickPlan plan = plan_picking(scan, {});
  std::vector<TracePick> all(256);
  std::vector<TracePick> share(80);
  pick_traces(scan, plan, cpu, 0, all);
  pick_traces(scan, plan, GetParam(), 96, share);
  for (int i = 0; i < 80; ++i) {
    EXPECT_THAT(share[i].delay, ::testing::NanSensitiveFloatNear(all[96 + i].delay, 1e-10));
    EXPECT_EQ(share[i].flags, all[96 + i].flags);
  }
}

TEST(Signals, HalfOfTheRingsPairsMayBeLeftOut) {
  const ScanGeometry ring = ring_array(16, 0.02);
  const auto upper = [&](Index at, double time) {
    return at / 16 < at % 16 ? burst(time - 2e-6 - ring.length(at) / 1500, 2e6) : NAN;
  };
  Scan scan = formula_scan(ring, {.samples = 400, .sampling_rate = 10e6}, upper, upper);
  Warnings warnings;
  EXPECT_EQ(pick(scan, {}, cpu, warnings.observer).picks.picked, 120);
  EXPECT_THAT(warnings.all, IsEmpty());
}

TEST(Signals, ReceiversOfTheFewEmittersThatWereRecordedAreNotDead) {
  const ScanGeometry ring = ring_array(600, 0.02);
  std::vector<TracePick> picks(600 * 600, {.flags = pick_tried});
  for (Index at = 0; at < 2 * 600; ++at) picks[at].flags |= pick_heard;
  const auto links = sample_links(ring, [&](Index at) { return is_recorded(picks[at]); });
  EXPECT_THAT(find_faults(ring, links, picks, false, 1).having(fault_dead).receivers, IsEmpty());
}

TEST(Signals, AStatedTimeZeroReplacesTheFit) {
  Scan scan = formula_scan(one_pair, at_20_megahertz, pulse(1e-6), {});
  pick(scan, {.time_zero = -2.45 * 0.7 / 2.5e6}, cpu);
  EXPECT_NEAR(scan.readings.delay[0], 1e-6, 50e-9);
}

TEST(Signals, RefusesWhatCannotBePicked) {
  const auto refusal_of = [](Scan scan, const PickSettings& settings = {}) {
    return refusal([&] { pick(scan, settings, cpu); });
  };
  EXPECT_THAT(refusal_of(formula_scan(one_pair, at_20_megahertz, pulse(0, 0), pulse(0))),
              HasSubstr("no whole pulse"));
  const Scan dry = formula_scan(one_pair, at_20_megahertz, pulse(0), {});
  EXPECT_THAT(refusal_of(dry, {.picker = Picker::stereo}), HasSubstr("needs a water shot"));
  EXPECT_THAT(refusal_of(dry, {.band = {{1e6, 12e6}}}), HasSubstr("half the sampling rate"));

  Scan in_millimetres = simulate(small_scanner(ring_array(16, 0.05)));
  in_millimetres.geometry = ring_array(16, 50);
  EXPECT_THAT(refusal_of(in_millimetres), HasSubstr("positions in metres"));
}

}  // namespace
}  // namespace recon::testing
