#include "recon/calibration/array_fit.hpp"

#include <numeric>
#include <utility>

#include "recon/calibration/least_squares.hpp"
#include "recon/core/random.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

/// Positions count as determined if their error is at most this many times that of one ray's
/// length.
constexpr double most_amplification = 2.5;

/// Relative to the mean length of the rays; smaller corrections change no image.
constexpr double least_displacement = 2e-5;

/// Each transducer has a block of unknowns, all in seconds: its shift along each axis, and its
/// delays. One that both sends and receives has one position and two delays.
class ArrayModel {
 public:
  ArrayModel(const ScanGeometry& nominal, const LinkValues& times, const ElementTerms& start,
             double speed)
      : nominal_(nominal),
        times_(times),
        start_(start),
        speed_(speed),
        axes_(nominal.dimensions),
        shared_(nominal.emitters == nominal.receivers),
        block_(axes_ + (shared_ ? 2 : 1)),
        first_receiver_(shared_ ? 0 : int(nominal.emitters.size())),
        transducers_(first_receiver_ + int(nominal.receivers.size())) {}

  [[nodiscard]] int unknowns() const { return block_ * transducers_; }

  /// At the nominal positions, which serves for all rounds since shifts hardly turn a ray.
  [[nodiscard]] SparseRows derivatives() const {
    SparseRows rows{.per_row = 2 * (axes_ + 1), .block = block_, .blocks = transducers_};
    for (const auto& [at, pair, length] : times_.links) {
      const Point way =
          (1 / length) * (nominal_.receivers[pair.receiver] - nominal_.emitters[pair.emitter]);
      const auto add = [&](int first, double sign, int delay) {
        for (int axis = 0; axis < axes_; ++axis) rows.add(first + axis, sign * way[axis]);
        rows.add(first + delay, 1);
      };
      const bool receiver_first = hearer(pair.receiver) < sender(pair.emitter);
      if (receiver_first) add(hearer(pair.receiver), 1, block_ - 1);
      add(sender(pair.emitter), -1, axes_);
      if (!receiver_first) add(hearer(pair.receiver), 1, block_ - 1);
    }
    return rows;
  }

  void apply(const std::vector<double>& x, ScanGeometry& geometry, ElementTerms& delays) const {
    for (int k = 0; k < std::ssize(nominal_.emitters); ++k) {
      geometry.emitters[k] = nominal_.emitters[k] + shift(x, sender(k));
      delays.emitters[k] = start_.emitters[k] + x[sender(k) + axes_];
    }
    for (int k = 0; k < std::ssize(nominal_.receivers); ++k) {
      geometry.receivers[k] = nominal_.receivers[k] + shift(x, hearer(k));
      delays.receivers[k] = start_.receivers[k] + x[hearer(k) + block_ - 1];
    }
  }

  /// In metres.
  [[nodiscard]] double rms_shift(const std::vector<double>& x) const {
    double squares = 0;
    for (int first = 0; first < unknowns(); first += block_)
      squares += dot(shift(x, first), shift(x, first));
    return std::sqrt(squares / transducers_);
  }

 private:
  [[nodiscard]] int sender(int emitter) const { return block_ * emitter; }
  [[nodiscard]] int hearer(int receiver) const { return block_ * (first_receiver_ + receiver); }
  [[nodiscard]] Point shift(const std::vector<double>& x, int first) const {
    return speed_ * Point{x[first], x[first + 1], axes_ == 3 ? x[first + 2] : 0};
  }

  const ScanGeometry& nominal_;
  const LinkValues& times_;
  const ElementTerms& start_;
  double speed_;
  int axes_;
  bool shared_;
  int block_;
  int first_receiver_;
  int transducers_;
};

/// How far the fit moves the elements when the times hold nothing but noise of one second.
double shift_per_noise(const ArrayModel& model, const LeastSquares& problem, Index rows) {
  std::vector<double> noise(rows);
  for (Index row = 0; row < rows; ++row) noise[row] = Random(0, row).normal_pair()[0];
  return model.rms_shift(problem.solve(noise, std::vector(rows, 1.0), 1e-3));
}

}  // namespace

void calibrate_positions(const ScanGeometry& geometry, const LinkValues& times, double speed,
                         double scatter, Calibration& calibration) {
  const Index rows = std::ssize(times.links);
  double mean_length = 0;
  for (const Link& link : times.links) mean_length += link.length / double(rows);
  const ArrayModel model(geometry, times, calibration.delays, speed);
  if (rows < 2 * Index{model.unknowns()}) return;
  if (scatter * speed < least_displacement * mean_length / 4) return;

  const LeastSquares problem(model.derivatives());
  const double amplification =
      shift_per_noise(model, problem, rows) / std::sqrt(geometry.dimensions);
  if (amplification > most_amplification * speed) {
    calibration.uncertainty = INFINITY;
    return;
  }

  ScanGeometry moved{.emitters = geometry.emitters, .receivers = geometry.receivers};
  ElementTerms delays = calibration.delays;
  std::vector<double> x(model.unknowns());
  std::vector<double> residuals(rows);
  std::vector<double> weights(rows);
  for (int round = 0;; ++round) {
    for (Index i = 0; i < rows; ++i) {
      const Pair pair = times.links[i].pair;
      const double length = moved.length(pair);
      residuals[i] = times.values[i] - length / speed - delays(pair);
    }
    scatter = robust_scatter(residuals);
    // Exact data leave next to nothing, and beside that every link that converges later is an
    // outlier.
    const double width = std::max(scatter, least_displacement * mean_length / speed);
    for (Index i = 0; i < rows; ++i) weights[i] = robust_weight(residuals[i], width);
    if (round == 5) break;
    std::ranges::transform(x, problem.solve(residuals, weights, 3e-3), x.begin(), std::plus{});
    model.apply(x, moved, delays);
  }

  const double displacement = model.rms_shift(x);
  calibration.uncertainty = amplification * scatter;
  if (displacement < std::max(5 * calibration.uncertainty, least_displacement * mean_length))
    return;
  for (std::vector<double>* parts : {&delays.emitters, &delays.receivers}) {
    const double mean = std::reduce(parts->begin(), parts->end()) / double(parts->size());
    for (double& part : *parts) part -= mean;
    delays.constant += mean;
  }
  calibration.delays = std::move(delays);

  calibration.displacement = displacement;
  calibration.emitters = std::move(moved.emitters);
  calibration.receivers = std::move(moved.receivers);
}

}  // namespace recon
