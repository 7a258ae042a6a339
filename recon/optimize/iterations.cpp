#include "recon/optimize/iterations.hpp"

namespace recon {
namespace {

constexpr int check_interval = 5;
constexpr int most_iterations = 500;

}  // namespace

Iterations::Iterations(LinearOperator& matrix, const ProblemScales& scales,
                       const SolverOptions& options, double tolerance)
    : matrix_(matrix),
      scales_(scales),
      options_(options),
      tolerance_(tolerance * options.slack),
      limit_(options.iterations.value_or(most_iterations)),
      records_(Array<Record>::zeros(scales.coverage.device(), Index{limit_} + 1)),
      snapshot_(Array<float>::zeros(records_.device(), scales.coverage.size())) {}

bool Iterations::next(const Array<float>& image) {
  if (count_ == limit_) return false;
  if (count_ % check_interval == 0) {
    if (converged(image) && !options_.iterations) return false;
    options_.progress(options_.iterations ? double(count_) / limit_ : fraction_);
  }
  ++count_;
  return true;
}

bool Iterations::converged(const Array<float>& image) {
  const std::vector<double> sums = matrix_.fetch_sum(
      image.size(), MeasureChange{image.data(), scales_.coverage.data(),
                                  float(scales_.length / scales_.signal), snapshot_.data()});
  if (!std::isfinite(sums[0])) throw Error("the solver met values beyond single precision");
  if (count_ == 0) return false;
  // An image that explains the data has a size of 1 or more. One of mere noise has none to judge
  // by.
  const double change = sums[0] == 0 ? 0 : std::sqrt(sums[0] / std::max(sums[1], sums[2]));
  // The change falls about exponentially, so its logarithm measures the way gone.
  fraction_ = std::clamp(std::log(change) / std::log(tolerance_), fraction_, 1.0);
  return change < tolerance_;
}

Convergence Iterations::history(Convergence convergence) const {
  convergence.converged = options_.iterations || count_ < limit_;
  const std::vector<Record> records = records_.to_host();
  for (int i = 1; i <= count_; ++i) {
    const auto [squares, objective] = records[i];
    convergence.residual.push_back(std::sqrt(squares / scales_.rows));
    convergence.objective.push_back(objective);
  }
  return convergence;
}

}  // namespace recon
