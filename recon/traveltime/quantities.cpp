#include "recon/traveltime/quantities.hpp"

#include "kernels/solvers/conversions.hpp"
#include "recon/optimize/method.hpp"

namespace recon {
namespace {

constexpr double negligible_speed = 1e-4;       // of the reference
constexpr double negligible_attenuation = 0.3;  // dB/(m·MHz)

/// Without bounds of the user's, just wide ones that keep every speed positive, and not above
/// that of light.
std::array<double, 2> speed_bounds(const SolverSettings& settings, double reference_speed) {
  constexpr double widest_ratio = 20;
  constexpr double speed_of_light = 299'792'448;  // as a float, rounded down
  return settings.bounds.value_or(std::array{
      reference_speed / widest_ratio,
      std::min(reference_speed * widest_ratio, std::max(reference_speed, speed_of_light))});
}

}  // namespace

WeightedData::WeightedData(LinearOperator& matrix, std::span<const float> values,
                           std::span<const float> sigma)
    : measured(matrix.device(), values),
      data(matrix.device(), matrix.rows()),
      weights(matrix.device(), matrix.rows()) {
  const Array<float> sigmas(matrix.device(), sigma);
  float typical_sigma = 1;
  if (!sigmas.empty()) {
    const auto sums = matrix.fetch_sum_over_rows(SumLogSigmas{measured.data(), sigmas.data()});
    typical_sigma = float(std::exp(sums[1] / sums[0]));
    if (sums[0] > 0) unit_sigma = typical_sigma;
  }
  for_each(matrix.device(), matrix.rows(),
           WeighRows{measured.data(), sigmas.data(), typical_sigma, data.data(), weights.data()});
}

SolverOptions slowness_options(const SolverSettings& settings, double reference_speed) {
  const auto [slowest, fastest] = speed_bounds(settings, reference_speed);
  return {.iterations = settings.iterations,
          .weight = settings.weight,
          .bounds = {float(1 / fastest - 1 / reference_speed),
                     float(1 / slowest - 1 / reference_speed)},
          .negligible = negligible_speed / reference_speed,
          .background = 1 / reference_speed};
}

SolverOptions attenuation_options(const SolverSettings& settings, double loss_scatter) {
  // An image can fit errors that neighbouring rays share, so the residual does not reveal them.
  std::optional<double> weight = settings.weight;
  const auto for_scatter = solver_method(settings.method).weight_for_scatter;
  if (!weight && loss_scatter > 0 && for_scatter != nullptr) weight = for_scatter(loss_scatter);
  return {.iterations = settings.iterations,
          .weight = weight,
          .bounds = {.lower = 0},
          .negligible = negligible_attenuation};
}

void to_sound_speed(Array<float>& image, const SolverSettings& settings, double reference_speed) {
  const auto [slowest, fastest] = speed_bounds(settings, reference_speed);
  for_each(image.device(), image.size(),
           ToSoundSpeed{float(reference_speed), float(slowest), float(fastest), image.data()});
}

void to_attenuation(Array<float>& image) {
  for_each(image.device(), image.size(), Multiply{0.01F, image.data()});
}

}  // namespace recon
