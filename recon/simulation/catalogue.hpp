#pragma once

#include <string>
#include <vector>

#include "recon/simulation/phantom.hpp"

namespace recon {

std::vector<std::string> phantom_names();

/// The bodies of a built-in phantom whose longest half-axis is `radius`. Every one of them shows
/// in the section through `center` that is normal to z.
std::vector<Ellipsoid> named_phantom(const std::string& name, Point center, double radius);

}  // namespace recon
