#pragma once

#include "recon/scan/layout.hpp"
#include "recon/scan/scan.hpp"

namespace recon {

/// Swapped axes and pairs counted from 1 may leave every shape and index valid. InputError when
/// the times follow the lengths of the rays far better with one of them undone.
void check_for_mix_ups(const Scan& scan, const Layout& layout);

}  // namespace recon
