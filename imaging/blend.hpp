#pragma once

#include <span>

#include "imaging/colormap.hpp"
#include "imaging/value_range.hpp"

// Each function writes to the start of an array on its input's device, and does not wait for it.

namespace recon {

/// out = alpha·a + (1 − alpha)·b, all of one type and shape; `out` may be `a` or `b`. Integers are
/// rounded, ties to even, and saturate when alpha is outside 0…1.
void blend(const Frames& a, const Frames& b, double alpha, const MutableFrames& out);

/// The weighted mean of each run of weights.size() consecutive frames, as one frame of `out`.
/// A frame of weight 0 has no effect, even where it is NaN.
void weighted_mean(const Frames& in, std::span<const double> weights, Array<float>& out);

/// As weighted_mean, but adds to `sum` and takes the weights as they are: for frames that arrive in
/// parts.
void add_weighted(const Frames& in, std::span<const double> weights, Array<float>& sum);

/// The weights scaled to a sum of 1; InputError when they cannot be.
std::vector<double> normalised_weights(std::span<const double> weights);

struct OverlayOptions {
  ValueRange base;
  ValueRange map;
  Colormap colours = Colormap::sequential;
  double opacity = 0.5;
};

/// Colours `map` over a grey `base`, which shows through where the map is NaN. Each frame becomes
/// three of `out`: red, green and blue.
void overlay(const Frames& base, const Frames& map, const OverlayOptions& options,
             Array<std::uint8_t>& out);

}  // namespace recon
