#pragma once

#include <string_view>

namespace recon {

/// Of the layouts of scan, result and matrix files.
inline constexpr int format_version = 1;

/// The program's version, as files record it.
std::string_view version();

}  // namespace recon
