#include <complex>
#include <random>

#include "recon/pipeline.hpp"
#include "tests/support/every.hpp"
#include "tests/support/files.hpp"
#include "tests/support/scans.hpp"
#include "tests/support/signals.hpp"

namespace recon::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

/// A ring that is not as drawn, and its times through water with 10 ns of noise.
struct FaultyRing {
  static constexpr int size = 256;
  std::vector<Point> positions;
  std::vector<double> sending;
  std::vector<double> receiving;
  Scan scan{.geometry = ring_array(size, 0.11), .reference_speed = 1500};

  FaultyRing(double fan_turns, double displacement) {
    std::mt19937 random(7);
    const auto normal = [&](double sigma) { return sigma * std::normal_distribution()(random); };
    scan.geometry.pairs = facing_pairs(scan.geometry, 2 * std::numbers::pi * fan_turns);
    for (const Point nominal : scan.geometry.emitters) {
      positions.push_back(nominal + Point{normal(displacement), normal(displacement)});
      sending.push_back(normal(100e-9));
      receiving.push_back(normal(100e-9));
    }
    for (const auto [from, to] : scan.geometry.pairs) {
      const double outlier = random() % 200 == 0 ? 400e-9 : 0;
      scan.readings.tof.push_back(float(norm(positions[to] - positions[from]) / 1500 +
                                        sending[from] + receiving[to] + normal(10e-9) + outlier));
    }
    scan.readings.reference_tof = scan.readings.tof;
  }
};

/// RMS distance after the best rigid motion in the plane.
double distance_apart(const std::vector<Point>& a, const std::vector<Point>& b) {
  const auto centred = [](const std::vector<Point>& points) {
    Point sum;
    for (const Point point : points) sum = sum + point;
    std::vector<std::complex<double>> numbers;
    for (const Point point : points) {
      const Point own = point - (1.0 / double(points.size())) * sum;
      numbers.emplace_back(own.x, own.y);
    }
    return numbers;
  };
  const auto u = centred(a);
  const auto v = centred(b);
  std::complex<double> turn;
  for (std::size_t i = 0; i < u.size(); ++i) turn += v[i] * std::conj(u[i]);
  double squares = 0;
  for (std::size_t i = 0; i < u.size(); ++i)
    squares += std::norm(u[i] * turn / std::abs(turn) - v[i]);
  return std::sqrt(squares / double(u.size()));
}

TEST(Calibration, RecoversPositionsAndDelaysFromAWideFan) {
  FaultyRing ring(0.75, 0.3e-3);
  const Calibration found = pick(ring.scan).calibration;
  ASSERT_FALSE(found.emitters.empty());
  const double position_error = distance_apart(ring.scan.geometry.emitters, ring.positions);
  EXPECT_LT(position_error, 0.015e-3);
  EXPECT_NEAR(found.uncertainty * std::sqrt(2), position_error, position_error / 2);
  EXPECT_EQ(ring.scan.geometry.emitters, ring.scan.geometry.receivers);

  double squares = 0;
  for (const Pair pair : ring.scan.geometry.pairs) {
    squares += std::pow(
        found.delays(pair) - ring.sending[pair.emitter] - ring.receiving[pair.receiver], 2);
  }
  const double delay_error = std::sqrt(squares / 2 / double(ring.scan.geometry.pairs.size()));
  EXPECT_LT(delay_error, 7e-9);
  RecordProperty("position_error_mm", std::to_string(position_error * 1e3));
  RecordProperty("delay_error_ns", std::to_string(delay_error * 1e9));
}

TEST(Calibration, KeepsNominalPositionsThatANarrowFanCannotDetermine) {
  FaultyRing ring(0.25, 0.3e-3);
  Warnings warnings;
  pick(ring.scan, {}, cpu, warnings.observer);
  EXPECT_THAT(warnings.all, Contains(HasSubstr("cannot determine the elements' positions")));
  EXPECT_EQ(ring.scan.geometry.emitters, ring_array(FaultyRing::size, 0.11).emitters);
}

TEST(Calibration, DoesNotMoveElementsByNoise) {
  FaultyRing ring(0.75, 0);
  pick(ring.scan);
  EXPECT_EQ(ring.scan.geometry.emitters, ring_array(FaultyRing::size, 0.11).emitters);
}

TEST(Calibration, DoesNotMoveElementsThatFaceOnlyEachOther) {
  const ScanGeometry ring = ring_array(48, 0.1);
  Scan scan{.geometry = ring, .reference_speed = 1500};
  std::mt19937 random(7);
  for (int i = 0; i < 30 * 48; ++i) {
    scan.geometry.pairs.push_back({i % 48, (i + 24) % 48});
    scan.readings.tof.push_back(float(0.2 / 1500 + 20e-9 * std::normal_distribution()(random)));
  }
  scan.readings.reference_tof = scan.readings.tof;
  pick(scan);
  EXPECT_EQ(scan.geometry.emitters, ring.emitters);
}

TEST(Calibration, SkinOnTheElementsIsNoChangeOfTrigger) {
  ScanGeometry ring = ring_array(48, 0.075);
  ring.pairs = facing_pairs(ring, 1.5 * std::numbers::pi);
  for (int inside = 1470; inside <= 1550; inside += 4) {
    Scan scan{.geometry = ring, .reference_speed = 1500};
    for (const Pair pair : ring.pairs) {
      const double length = ring.length(pair);
      const double inner = std::sqrt(length * length - 4 * (0.075 * 0.075 - 0.072 * 0.072));
      scan.readings.tof.push_back(float(inner / inside + (length - inner) / 1600));
      scan.readings.reference_tof.push_back(float(length / 1500));
    }
    EXPECT_EQ(pick(scan).calibration.trigger_shift, 0) << inside;
  }
}

const ScanGeometry small_ring = ring_array(24, 0.04);
constexpr TraceFormat format{.samples = 640, .sampling_rate = 10e6, .start_time = -1e-6};

FormulaSource::Formula through_water(double speed, double receiver_5_late = 0) {
  return [=](Index at, double time) {
    return burst(time - 2e-6 - small_ring.length(at) / speed - (at % 24 == 5 ? receiver_5_late : 0),
                 2e6);
  };
}

Result reconstruct_coarsely(const Scan& scan) {
  Stopwatch stopwatch;
  return reconstruct(scan, {.device = "cpu", .grid = {.spacing = Point{4e-3, 4e-3, 4e-3}}}, {},
                     stopwatch);
}

TEST(Calibration, ALateReceiverIsFoundAndLeavesTheImageFlat) {
  const FormulaSource::Formula late = through_water(1500, 200e-9);
  for (const FormulaSource::Formula& water : {late, {}}) {
    const Result result = reconstruct_coarsely(formula_scan(small_ring, format, late, water));
    const std::vector delays = result.problem.calibration.delays.receivers;
    ASSERT_EQ(delays.size(), 24);
    EXPECT_NEAR(delays[5] - delays[17], 200e-9, 1e-9);
    EXPECT_THAT(result.maps["sound_speed"], Every(::testing::FloatNear(1500, 0.1)));
  }
}

TEST(Calibration, DriftingWaterLeavesTheImageFlat) {
  // The speeds of water at 30.0 and 30.5 °C.
  Scan scan = formula_scan(small_ring, format, through_water(1510.28), through_water(1509.15));
  scan.reference_speed.reset();
  scan.reference_temperature = 30;
  scan.temperature = 30.5;
  const Result result = reconstruct_coarsely(scan);
  EXPECT_THAT(result.maps["sound_speed"], Every(::testing::FloatNear(1510.28, 0.1)));
}

}  // namespace
}  // namespace recon::testing
