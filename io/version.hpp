#pragma once

#include <string_view>

namespace recon {

/// The program's version, as files record it.
std::string_view version();

}  // namespace recon
