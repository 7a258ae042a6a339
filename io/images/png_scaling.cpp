#include "io/images/png_scaling.hpp"

#include <fmt/core.h>

#include <sstream>

namespace recon {

std::string PngScaling::text() const {
  return fmt::format("value = {:.9g} + {:.9g} * sample{}", offset, step,
                     zero_is_nan ? "; sample 0 is NaN" : "");
}

std::optional<PngScaling> PngScaling::parse(const std::string& text) {
  PngScaling scaling{.zero_is_nan = text.ends_with("NaN")};
  std::string word;
  std::istringstream(text) >> word >> word >> scaling.offset >> word >> scaling.step;
  return scaling.text() == text ? std::optional(scaling) : std::nullopt;
}

}  // namespace recon
