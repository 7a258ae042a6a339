#pragma once

#include <array>

#include "imaging/stereo.hpp"

namespace recon {

/// The integers that stereo matching compares.
struct StereoFeatures {
  std::array<Array<std::uint16_t>, 2> images;  ///< left and right
  int highest = 0;                             ///< a bound on them
};

/// `images` are floats, made from pixels of type `source`.
StereoFeatures stereo_features(const std::array<Frames, 2>& images, PixelType source,
                               const StereoOptions& options);

}  // namespace recon
