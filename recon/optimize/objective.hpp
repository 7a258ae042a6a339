#pragma once

#include "recon/optimize/solver.hpp"

namespace recon {

/// A misfit to minimise over images. It keeps what it worked out at the latest image.
class Objective {
 public:
  virtual ~Objective() = default;

  /// Moves to `image`. The two functions below then hold there.
  virtual double value(const Array<float>& image) = 0;

  [[nodiscard]] virtual Array<float> gradient() const = 0;

  /// The linear problem that agrees with this one to first order, if there is one. It is valid
  /// until the next move.
  [[nodiscard]] virtual std::optional<LinearProblem> linearisation() const { return {}; }
};

}  // namespace recon
