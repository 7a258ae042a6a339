#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "kernels/runtime/portable.hpp"

namespace recon {

/// SplitMix64, started afresh for each measurement so that no thread depends on another.
class Random {
 public:
  Random(std::uint64_t seed, Index measurement) : state_(mix(mix(seed) + measurement)) {}

  /// In (0, 1].
  double uniform() { return double((next() >> 11) + 1) * 0x1p-53; }

  std::array<float, 2> normal_pair() {
    const float radius = std::sqrt(-2 * std::log(float(uniform())));
    const auto angle = float(2 * std::numbers::pi * uniform());
    return {radius * std::cos(angle), radius * std::sin(angle)};
  }

  /// A sum of four uniform numbers, of variance 1: much faster, and without the far tails.
  float roughly_normal() {
    const std::uint64_t bits = next();
    const std::uint64_t halves = (bits & 0xffff0000ffff) + (bits >> 16 & 0xffff0000ffff);
    return (float(int(halves + (halves >> 32))) - 131070) / 37837;
  }

 private:
  std::uint64_t next() { return mix(state_ += 0x9e3779b97f4a7c15); }

  static std::uint64_t mix(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  std::uint64_t state_;
};

}  // namespace recon
