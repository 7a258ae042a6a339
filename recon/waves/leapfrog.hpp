#pragma once

#include <cmath>
#include <numbers>

namespace recon {

/// Leapfrog steps give, at each frequency, the exact field of a slightly lower one: they turn ω
/// into (2/dt)·sin(ω·dt/2) whatever the medium. This is the angle a step, in radians, at which they
/// give the field of `frequency` in Hz.
inline double leapfrog_angle(double frequency, double time_step) {
  return 2 * std::asin(std::numbers::pi * frequency * time_step);
}

/// How much sooner than it should that frequency arrives, as a factor on its speed.
inline double leapfrog_haste(double frequency, double time_step) {
  return 1 / std::cos(leapfrog_angle(frequency, time_step) / 2);
}

}  // namespace recon
