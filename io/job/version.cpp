#include "io/job/version.hpp"

namespace recon {

std::string_view version() { return RECON_VERSION; }

}  // namespace recon
