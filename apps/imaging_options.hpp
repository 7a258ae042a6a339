#pragma once

// What convolve, blend and stereo have in common.

#include <functional>
#include <optional>
#include <string>

#include "apps/command.hpp"
#include "io/images/image_output.hpp"

namespace recon {

/// Values of each image that are in memory at once, unless one frame is larger.
inline constexpr Index batch_values = Index{1} << 22;

struct ImagingOptions {
  void declare(Arguments& arguments);

  /// An output that takes its scaling from these options.
  [[nodiscard]] ImageOutput output(const std::string& argument, ImageLayout layout) const;

  /// `cpu_seconds` is an estimate for one thread.
  [[nodiscard]] Device choose(double cpu_seconds) const;

  std::string device = "auto";
  std::string range;
};

/// The two whole numbers of an option such as `-5:20`.
std::pair<int, int> parse_pair(const std::string& text, const std::string& option,
                               const std::string& form);

/// `LOW:HIGH`, or nothing for an empty text.
std::optional<ValueRange> parse_range(const std::string& text, const std::string& option);

/// Calls action(first value, shape) for consecutive batches of whole frames, and shows the
/// progress.
void for_each_batch(FrameShape all, const std::function<void(Index, FrameShape)>& action);

}  // namespace recon
