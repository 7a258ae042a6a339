#pragma once

#include <cstdint>

#include "recon/core/random.hpp"

namespace recon {

/// Errors that are drawn apart for each measurement.
struct Noise {
  double time = 0;      ///< s, standard deviation
  double loss = 0;      ///< dB, standard deviation
  double outliers = 0;  ///< share of the times that skip a cycle or two
  std::uint64_t seed = 1;

  struct Errors {
    double time;  ///< s
    double loss;  ///< dB
  };

  /// Of measurement `at`, with cycles of `frequency`.
  [[nodiscard]] Errors draw(Index at, double frequency) const {
    Random random(seed, at);
    const auto [time_error, loss_error] = random.normal_pair();
    Errors errors{time * time_error, loss * loss_error};
    if (random.uniform() <= outliers) {
      constexpr std::array cycles{-1, 1, 2};
      errors.time += cycles[int(std::ceil(3 * random.uniform())) - 1] / frequency;
    }
    return errors;
  }

  /// A water shot's times jitter too, but skip no cycle.
  [[nodiscard]] Noise of_water_shot() const { return {.time = time, .seed = ~seed}; }
};

}  // namespace recon
