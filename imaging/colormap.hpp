#pragma once

#include <array>
#include <cstdint>

namespace recon {

/// In each, perceived lightness changes evenly, so that no value stands out by colour alone.
enum class Colormap {
  grey,
  sequential,  ///< dark violet through teal to yellow
  heat,        ///< black through red to pale yellow
  diverging,   ///< blue through near-white to red, for signed values
};

using Rgb = std::array<std::uint8_t, 3>;

/// The sRGB colour at `fraction` of the way along the map; clamped to 0…1, and NaN counts as 0.
Rgb colour_at(Colormap map, double fraction);

/// 256 evenly spaced colours, for mapping many values.
std::array<Rgb, 256> colour_table(Colormap map);

}  // namespace recon
