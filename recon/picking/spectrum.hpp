#pragma once

#include <span>

namespace recon {

/// Of a pulse's power spectrum, in cycles per sample.
struct Spectrum {
  double centre = 0;
  double spread = 0;  ///< standard deviation
};

/// The strongest band above the noise in rows of `samples` values; zeros when there is none.
Spectrum find_spectrum(std::span<const float> traces, int samples);

}  // namespace recon
