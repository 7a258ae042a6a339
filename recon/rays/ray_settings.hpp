#pragma once

#include <optional>
#include <string>

namespace recon {

inline constexpr const char* bent_model = "bent";
inline constexpr const char* fresnel_model = "fresnel";

/// The straight model that the segments of a bent path follow.
inline constexpr const char* segment_model = "joseph";

struct RaySettings {
  std::string model = "joseph";  ///< one of ray_model_names()
  std::string storage = "auto";  ///< one of storage_names()

  // For the models that refract.
  std::optional<double> frequency;  ///< Hz; unset: the scan's
  std::optional<double> smoothing;  ///< m; unset: from the frequency
  std::optional<int> steps;         ///< of Gauss-Newton; unset: until the image settles

  [[nodiscard]] bool refracts() const { return model == bent_model || model == fresnel_model; }

  /// Themselves, or those of the straight rays that a refracting model starts from.
  [[nodiscard]] RaySettings straight() const {
    return {refracts() ? segment_model : model, storage};
  }
};

}  // namespace recon
