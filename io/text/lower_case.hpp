#pragma once

#include <cctype>
#include <string>
#include <string_view>

namespace recon {

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = char(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

}  // namespace recon
