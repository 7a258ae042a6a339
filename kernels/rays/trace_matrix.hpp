#pragma once

#include "kernels/rays/rows.hpp"
#include "kernels/sparse/sparse.hpp"

namespace recon {

/// The system matrix, built on the device: count each ray's entries, scan, fill.
CsrMatrix trace_matrix(Device device, const Tracer& tracer, Index rays);

namespace cuda {
/// FillRows, scheduled so that neighbouring threads write neighbouring entries.
void fill_rows(int device, Index rays, const FillRows& rows);
}  // namespace cuda

}  // namespace recon
