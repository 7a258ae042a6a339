#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "recon/scan/scan.hpp"
#include "recon/simulation/phantom.hpp"
#include "recon/simulation/refracted_phantom.hpp"
#include "recon/simulation/scanner.hpp"

namespace recon {

struct PhantomSettings {
  std::string kind = "breast";        ///< one of phantom_names()
  std::optional<Point> center;        ///< unset: amid the rays
  std::optional<double> radius;       ///< unset: to suit the array
  std::vector<Ellipsoid> ellipsoids;  ///< laid over it; a label of −1 takes the next free one
  std::optional<double> spacing;      ///< of the truth
};

struct Noise {
  double time = 0;      ///< s, standard deviation
  double loss = 0;      ///< dB, standard deviation
  double outliers = 0;  ///< share of the times that skip a cycle or two
  std::uint64_t seed = 1;
};

struct Simulation {
  ScanGeometry geometry;
  PhantomSettings phantom;
  Noise noise;
  double medium_speed = 1500;           ///< m/s
  double frequency = 2.5e6;             ///< Hz
  std::optional<Scanner> scanner;       ///< set: signals in place of times and losses
  std::optional<BentRaySettings> bent;  ///< unset: straight rays
};

/// Times and losses from exact straight-line integrals or along bent rays, with the phantom as the
/// truth. The same settings give the same bits on any number of threads.
Scan simulate(const Simulation& simulation, const Observer& observer = {});

}  // namespace recon
