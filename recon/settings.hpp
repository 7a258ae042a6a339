#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>

#include "kernels/geometry/vec3.hpp"
#include "recon/core/communicator.hpp"
#include "recon/picking/pick_settings.hpp"

namespace recon {

/// What is left unset is worked out from the rays. In 2D, z is ignored.
struct GridSettings {
  std::optional<Point> spacing;
  std::optional<Extent> size;
  std::optional<Point> center;
  int dimensions = 0;  ///< how many numbers each list was given with; 0 when there was no list
};

inline constexpr const char* bent_model = "bent";
inline constexpr const char* fresnel_model = "fresnel";

/// The straight model that the legs of a bent path follow.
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

struct SolverSettings {
  std::string method = "tv";                    ///< one of solver_names()
  std::optional<int> iterations;                ///< unset: until the image settles
  std::optional<double> weight;                 ///< dimensionless; unset: chosen from the data
  std::optional<std::array<double, 2>> bounds;  ///< sound speed, m/s
};

struct Settings {
  std::string device = "auto";
  std::optional<std::size_t> memory_limit;  ///< bytes; unset: what the device has free
  PickSettings picking;
  Communicator* team = &single_process();  ///< who shares the work
  GridSettings grid;
  RaySettings rays;
  SolverSettings solver;
};

}  // namespace recon
