#include "recon/traveltime/bent_ray_objective.hpp"

#include <cmath>

#include "kernels/solvers/conversions.hpp"
#include "recon/optimize/distributed_operator.hpp"

namespace recon {

namespace {

PathKernel kernel_for(const RaySet& rays, const InversionPlan& plan) {
  if (plan.rays.model != fresnel_model) return {};
  return {plan.refraction->wavelength, ray_statistics(rays).longest};
}

RadialFilter gaussian(const Grid& grid, double deviation) {
  return {grid, [=](double squared) { return std::exp(-0.5 * deviation * deviation * squared); }};
}

}  // namespace

BentRayObjective::BentRayObjective(const Measurements& measurements, const WeightedData& delays,
                                   const Grid& grid, const InversionPlan& plan, RowGroups bundles,
                                   Communicator& communicator)
    : delays_(delays),
      grid_(grid),
      storage_(plan.rays.storage),
      bundles_(bundles),
      communicator_(communicator),
      reference_speed_(measurements.reference_speed),
      kernel_(kernel_for(measurements.rays, plan)),
      smooth_(gaussian(grid, plan.refraction->smoothing)),
      finder_(plan.device, measurements.rays, plan.refraction->lattice, plan.field_bytes),
      slopes_(plan.device, measurements.rays.size()) {}

double BentRayObjective::value(const Array<float>& image) {
  matrix_.reset();  // the fields take its memory
  finder_.trace(smooth_(image.device(), image.data()), grid_, reference_speed_);
  matrix_ = distributed(path_operator(finder_, grid_, kernel_, storage_), communicator_);
  data_ = without_detours(delays_.data);
  matrix_->apply(image, slopes_);
  const auto sums =
      matrix_->fetch_sum_over_rows(SumMisfit{data_.data(), delays_.weights.data(), slopes_.data()});
  total_weight_ = sums[0];
  return sums[0] > 0 ? sums[1] / sums[0] : 0;
}

Array<float> BentRayObjective::gradient() const {
  Array<float> image(matrix_->device(), matrix_->columns());
  matrix_->apply_adjoint(slopes_, image);
  for_each(image.device(), image.size(),
           Multiply{total_weight_ > 0 ? float(1 / total_weight_) : 0, image.data()});
  return image;
}

Array<float> BentRayObjective::without_detours(const Array<float>& delays) const {
  Array<float> data = delays.clone();
  finder_.add_detours(-1 / reference_speed_, data);
  return data;
}

Index BentRayObjective::failed_rays() const {
  return Index(matrix_->fetch_sum_over_rows(finder_.failures(delays_.weights.data()))[0]);
}

}  // namespace recon
