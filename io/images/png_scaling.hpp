#pragma once

#include <cmath>
#include <optional>
#include <string>

namespace recon {

/// What the samples of a PNG stand for, as its text under this key states.
struct PngScaling {
  static constexpr const char* key = "Scaling";

  double offset = 0;
  double step = 1;
  bool zero_is_nan = false;

  /// Nothing unless the text is such as `text` gives.
  static std::optional<PngScaling> parse(const std::string& text);
  [[nodiscard]] std::string text() const;

  [[nodiscard]] float value(int sample) const {
    return zero_is_nan && sample == 0 ? NAN : float(offset + step * sample);
  }
};

}  // namespace recon
