#pragma once

#include <string_view>

namespace recon {

/// InputError, naming `what` and the cure, when the host cannot hold so many bytes.
void require_memory(double bytes, std::string_view what, std::string_view cure = "split the data");

}  // namespace recon
