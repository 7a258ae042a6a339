#include "recon/metrics/limits.hpp"

#include <fmt/core.h>

namespace recon {

std::vector<std::string> missed_limits(const Limits& limits, const Metrics& metrics) {
  std::vector<std::string> missed;
  const auto require = [&](std::string_view key, std::optional<double> limit, double value,
                           const std::string& subject) {
    if (!limit || (key.starts_with("max") ? value <= *limit : value >= *limit)) return;
    missed.push_back(
        fmt::format("validate.{} is {:g}, but {} is {:.4g}", key, *limit, subject, value));
  };
  const MapMetrics& speed = metrics.at(0);
  require("max_rmse", limits.max_rmse, speed.rmse, "the RMSE");
  require("min_ssim", limits.min_ssim, speed.ssim, "the SSIM");
  for (const RegionMetrics& region : speed.regions) {
    require("max_bias", limits.max_bias, std::abs(region.bias()),
            fmt::format("the bias of label {}", region.label));
    require("min_cnr", limits.min_cnr, region.cnr,
            fmt::format("the contrast to noise of label {}", region.label));
  }
  const auto attenuation = std::ranges::find(metrics, "attenuation", &MapMetrics::name);
  require("max_attenuation_rmse", limits.max_attenuation_rmse,
          attenuation != metrics.end() ? attenuation->rmse : NAN, "the attenuation's RMSE");
  return missed;
}

}  // namespace recon
