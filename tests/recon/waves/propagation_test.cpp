#include <gmock/gmock.h>

#include "recon/core/random.hpp"
#include "recon/waves/band_limit.hpp"
#include "recon/waves/gathers.hpp"
#include "tests/recon/waves/exact_series.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using std::numbers::pi;
using Traces = std::vector<std::vector<float>>;

RECON_DEVICE_SUITE(Waves);

/// Elements in water, on the default grid until a test changes it.
struct Tank {
  Tank(int dimensions, std::vector<Element> emitters, std::vector<Element> receivers,
       double duration, GaussianSource sent = {}, std::optional<double> spacing = {})
      : source(sent),
        pulse(Pulse::gaussian(sent.frequency, sent.bandwidth)),
        acquisition{std::move(emitters), std::move(receivers), int(duration * 5 * sent.frequency),
                    5 * sent.frequency} {
    std::vector<Element> all = acquisition.emitters;
    all.insert(all.end(), acquisition.receivers.begin(), acquisition.receivers.end());
    grid = plan_wave_grid({.dimensions = dimensions, .elements = all, .spacing = spacing}, pulse);
  }

  [[nodiscard]] Traces record(Device device, double memory = 1e10) const {
    Traces traces;
    const auto keep = [&](Index /*emitter*/, std::span<const float> gather) {
      for (auto at = gather.begin(); at != gather.end(); at += acquisition.samples)
        traces.emplace_back(at, at + acquisition.samples);
    };
    record_gathers({device, grid, medium, pulse}, pulse, acquisition, memory, keep, [](double) {});
    return traces;
  }

  [[nodiscard]] std::vector<double> exact(double distance, double delay = 0) const {
    return source.trace(acquisition.samples, acquisition.sampling_rate, [&](double hertz) {
      return green(grid.cells.dimensions, 2 * pi * hertz / 1500, distance) *
             std::polar(1.0, -2 * pi * hertz * delay);
    });
  }

  /// A trace's spectrum at a frequency.
  template <class Trace>
  [[nodiscard]] Complex line(const Trace& trace, double hertz) const {
    Complex sum;
    for (int t = 0; const double value : trace)
      sum += value * std::polar(1.0, -2 * pi * hertz * t++ / acquisition.sampling_rate);
    return sum;
  }

  /// Fills the whole grid with materials that a function of the cell's number draws.
  template <class Draw>
  void fill(const Draw& draw) {
    medium.block = {{}, grid.cells.size};
    for (Index i = 0; i < grid.cells.voxels(); ++i) {
      const Material material = draw(i);
      medium.sound_speed.push_back(float(material.sound_speed));
      medium.attenuation.push_back(float(material.attenuation));
      medium.density.push_back(float(material.density));
    }
  }

  GaussianSource source;
  Pulse pulse;
  Acquisition acquisition;
  WaveGrid grid;
  Medium medium;
};

double difference(const std::vector<float>& trace, const std::vector<float>& from) {
  return Misfit().add(trace, std::vector<double>(from.begin(), from.end())).relative();
}

float peak(std::span<const float> trace) {
  return std::abs(std::ranges::max(trace, {}, [](float value) { return std::abs(value); }));
}

TEST_P(Waves, WaterGivesHankelsFunctionOnTwoSpacings) {
  const std::vector<Element> receivers{{{0.012, 0.00003}}, {{0.00831, 0.00877}}, {{0.001, 0.0021}}};
  for (const std::optional<double> spacing : {std::optional<double>{}, {0.17e-3}}) {
    const Tank tank(2, {{}}, receivers, 16e-6, {}, spacing);
    for (int i = 0; const std::vector<float>& trace : tank.record(GetParam()))
      EXPECT_LT(Misfit().add(trace, tank.exact(norm(receivers[i++].position))).relative(), 0.005);
  }
}

TEST_P(Waves, WaterGivesASphericalWaveIn3D) {
  const Point far{0.0031, 0.0012, -0.0017};
  const Tank tank(3, {{}}, {{far}}, 7.5e-6);
  EXPECT_LT(Misfit().add(tank.record(GetParam())[0], tank.exact(norm(far))).relative(), 0.005);
}

TEST_P(Waves, AFaintPulseGivesTheSameTracesInProportion) {
  Tank tank(2, {{}}, {{{0.005}}}, 12e-6);
  const auto record_with = [&](double height) {
    tank.pulse = {{0, height, 2 * height, -2 * height, -4 * height, height, 2 * height}, 4e6};
    return tank.record(GetParam())[0];
  };
  std::vector<float> faint = record_with(1e-10);
  for (float& value : faint) value *= 1e10F;
  EXPECT_LT(difference(faint, record_with(1)), 1e-4);
}

TEST_P(Waves, CrossTwoHundredAndTwentyMillimetresOnTime) {
  const Tank tank(2, {{}}, {{{0.22}}, {{0.2201}}}, 154e-6);
  const Traces traces = tank.record(GetParam());
  const auto lag = [&](const auto& trace, const auto& behind, double hertz) {
    return -std::arg(tank.line(trace, hertz) / tank.line(behind, hertz)) / (2 * pi * hertz);
  };
  for (const double hertz : {0.7e6, 1e6, 1.3e6})  // together they rule out a skipped cycle
    EXPECT_NEAR(lag(traces[0], tank.exact(0.22), hertz), 0, 10e-9) << hertz;
  EXPECT_NEAR(lag(traces[1], traces[0], 1e6), 66.7e-9, 0.5e-9);
}

TEST_P(Waves, TheEdgeEchoesUnderSixtyDecibels) {
  for (const double frequency : {0.1e6, 2e6}) {
    // On a line, whose waves meet the edge at the flattest angles.
    const double wavelength = 1500 / frequency;
    Tank tank(2, {{}}, {{{wavelength}}, {{8 * wavelength}}, {{24 * wavelength}}}, 40 / frequency,
              {frequency});
    const Traces near = tank.record(GetParam());
    tank.grid.cells.size = tank.grid.cells.size + Extent{160, 160, 0};
    const Traces far = tank.record(GetParam());
    for (std::size_t i = 0; i < near.size(); ++i) {
      std::vector<float> echo(near[i].size());
      std::ranges::transform(near[i], far[i], echo.begin(), std::minus{});
      EXPECT_LT(20 * std::log10(peak(echo) / peak(far[i])), -60) << frequency << " Hz, " << i;
    }
  }
}

TEST_P(Waves, HalfADecibelOverAHundredMillimetresLeavesItsShare) {
  Tank tank(2, {{}}, {{{0.1}}}, 76e-6);
  tank.fill([](Index) { return Material{1500, 0.5}; });
  tank.medium.law = {1e6, 1};
  const std::vector<float> trace = tank.record(GetParam())[0];
  const auto ratio = [&](double hertz) {
    return tank.line(trace, hertz) / tank.line(tank.exact(0.1), hertz);
  };
  EXPECT_NEAR(std::abs(ratio(1e6)), 0.562, 0.003);
  for (const double hertz : {0.6e6, 1.4e6}) {
    const Complex excess = Fluid{1500, 0.5}.wavenumber(hertz) - 2 * pi * hertz / 1500;
    EXPECT_LT(std::abs(ratio(hertz) / std::exp(Complex(0, -0.1) * excess) - 1.0), 0.02) << hertz;
  }
}

TEST_P(Waves, TracesKeepTheOrderOfShuffledElementsThatShareCells) {
  const std::vector<Element> elements{
      {{0.004, 0.001}}, {{0, 0}}, {{0.00405, 0.00102}}, {{0.001, 0.005}}};
  Tank tank(2, elements, elements, 12e-6);
  for (int i = 0; i < 16; ++i) tank.acquisition.delays.push_back(float(i - 6) * 37e-9F);
  const Traces traces = tank.record(GetParam());
  for (int i = 0; i < 16; ++i) {
    const double distance = norm(elements[i / 4].position - elements[i % 4].position);
    if (distance < 1e-3) continue;
    EXPECT_LT(Misfit().add(traces[i], tank.exact(distance, (i - 6) * 37e-9)).relative(), 0.005)
        << i;
  }

  const double one_shot = Propagator(GetParam(), tank.grid, {}, tank.pulse).bytes_per_shot();
  EXPECT_EQ(tank.record(GetParam(), 2.5 * one_shot), traces);
  EXPECT_THAT(refusal([&] { std::ignore = tank.record(GetParam(), one_shot / 2); }),
              ::testing::HasSubstr("memory_limit"));
}

TEST_P(Waves, AWideElementIsTheMeanOfThePointsOnItsFace) {
  const Element wide{{}, {0.0006, 0.0024}};
  const std::vector<Element> around{{{0.009, -0.002}}, {{0.008, 0.004}}, {{0.002, 0.008}}};
  const Tank tank(2, {wide}, around, 14e-6);
  const Traces traces = tank.record(GetParam());
  for (std::size_t i = 0; i < around.size(); ++i) {
    const auto exact = tank.source.trace(tank.acquisition.samples, 5e6, [&](double hertz) {
      Complex sum;
      for (int k = 0; k < 100; ++k)
        sum += green(2, 2 * pi * hertz / 1500,
                     norm(around[i].position - (k - 49.5) / 100 * wide.width));
      return sum / 100.0;
    });
    EXPECT_LT(Misfit().add(traces[i], exact).relative(), 0.01) << i;
  }
}

TEST_P(Waves, AreReciprocalAndDieAwayInARoughMediumThatFillsTheGrid) {
  const std::vector<Element> ends{{{0, 0}}, {{0.004, 0.003}, {0.001}}};
  Tank tank(2, ends, ends, 40e-6);
  tank.fill([](Index i) {
    Random random(1, i);
    return Material{1500 + 200 * random.uniform(), 0, 900 + 500 * random.uniform()};
  });
  const Traces traces = tank.record(GetParam());
  EXPECT_LT(difference(traces[1], traces[2]), 2e-3);
  EXPECT_LT(peak(std::span(traces[1]).last(40)), 0.05 * peak(traces[1]));
}

TEST_P(Waves, DieAwayInAJumbleOfBoneSteelLungAndAir) {
  constexpr std::array<Material, 5> materials{
      {{}, {2800, 5, 1850}, {5900, 0, 7800}, {1400, 10, 100}, {343, 0, 1.2}}};
  Tank tank(2, {{}}, {{{0.005, 0.005}}}, 60e-6);
  const SharpObject jumble{
      {{0.001, 0.001}, {0.004, 0.004}}, [&](Point from, Point to, std::vector<Stretch>& parts) {
        parts.clear();
        const int row = int(std::floor(from.y / 0.0003));
        for (int column = 4; column <= 12 && row >= 4 && row < 12; ++column) {
          const auto drawn = std::size_t(4.999 * Random(row, column).uniform());
          parts.push_back(
              {(0.0003 * column - from.x) / (to.x - from.x), materials[column == 4 ? 0 : drawn]});
        }
        parts.push_back({1, {}});
      }};
  tank.medium = band_limit(jumble, {}, {}, tank.grid);
  const std::vector<float> trace = tank.record(GetParam())[0];
  EXPECT_LT(peak(std::span(trace).last(50)), 0.01 * peak(trace));
}

TEST_P(Waves, ASnapshotHoldsTheFieldAtItsTrueTime) {
  const Tank tank(2, {{}}, {{{0.015}}}, 16e-6);
  const Extent first = converted<int>(tank.grid.place({0.006, 0.001}));
  const waves::Block row{first, {32, 1, 1}};
  const std::vector<float> pressure =
      record_snapshots({GetParam(), tank.grid, {}, tank.pulse}, tank.pulse, {},
                       std::array{8e-6, 9.4e-6}, row, [](double) {});
  std::vector<double> exact(64);
  for (int x = 0; x < 32; ++x) {
    const std::vector<double> trace =
        tank.exact(norm(point_at(tank.grid.cells, converted<float>(row.cell(x)))));
    exact[x] = trace[40];
    exact[32 + x] = trace[47];
  }
  EXPECT_LT(Misfit().add(pressure, exact).relative(), 0.005);
}

}  // namespace
}  // namespace recon::testing
