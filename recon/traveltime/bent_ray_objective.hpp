#pragma once

#include "kernels/refraction/radial_filter.hpp"
#include "recon/optimize/objective.hpp"
#include "recon/rays/path_operator.hpp"
#include "recon/traveltime/inversion_plan.hpp"
#include "recon/traveltime/quantities.hpp"

namespace recon {

/// The weighted mean size of the delays' residuals, in s, along paths that bend through the image
/// of the slowness. By Fermat's principle, its derivative is that along the fixed paths.
class BentRayObjective final : public Objective {
 public:
  /// Keeps references to the delays and the communicator.
  BentRayObjective(const Measurements& measurements, const WeightedData& delays, const Grid& grid,
                   const InversionPlan& plan, RowGroups bundles, Communicator& communicator);

  double value(const Array<float>& image) override;
  [[nodiscard]] Array<float> gradient() const override;
  [[nodiscard]] std::optional<LinearProblem> linearisation() const override {
    return LinearProblem{*matrix_, grid_, data_, delays_.weights, bundles_};
  }

  /// Along the present paths.
  [[nodiscard]] LinearOperator& matrix() const { return *matrix_; }

  /// What is left of delays for matrix() to explain, once the paths' extra length is allowed for.
  [[nodiscard]] Array<float> without_detours(const Array<float>& delays) const;

  /// The rays whose path never reached its source.
  [[nodiscard]] Index failed_rays() const;

 private:
  const WeightedData& delays_;
  Grid grid_;
  std::string storage_;
  RowGroups bundles_;
  Communicator& communicator_;
  double reference_speed_;
  PathKernel kernel_;
  RadialFilter smooth_;
  PathFinder finder_;
  std::unique_ptr<LinearOperator> matrix_;
  Array<float> data_;
  Array<float> slopes_;  ///< of the summed misfit, by each ray's modelled delay
  double total_weight_ = 0;
};

}  // namespace recon
