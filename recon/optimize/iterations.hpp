#pragma once

#include "recon/optimize/problem_scales.hpp"

namespace recon {

/// Counts iterations, keeps their history on the device, reports progress and says when to stop.
/// It waits for the device only at every fifth iteration.
class Iterations {
 public:
  /// Unless the options fix a number, stops once five iterations change the image by less than
  /// `tolerance` of its size.
  Iterations(LinearOperator& matrix, const ProblemScales& scales, const SolverOptions& options,
             double tolerance);

  /// Begins another iteration, unless `image` is final.
  bool next(const Array<float>& image);

  /// Where, on the device, the current iteration's record goes. Before the first, it is discarded.
  Record* record() { return records_.data() + count_; }

  /// Adds the history to a solver's account of its weights.
  [[nodiscard]] Convergence history(Convergence convergence) const;

 private:
  bool converged(const Array<float>& image);

  LinearOperator& matrix_;
  const ProblemScales& scales_;
  const SolverOptions& options_;
  double tolerance_;
  int limit_;
  int count_ = 0;
  double fraction_ = 0;
  Array<Record> records_;
  Array<float> snapshot_;
};

}  // namespace recon
