#pragma once

#include "io/arrays/arrangement.hpp"
#include "recon/scan/trace_source.hpp"

namespace recon {

/// Traces from an array whose axes are in any order; `order` has time last. It holds one block of
/// at most `block_bytes`, or else one trace, at a time.
std::shared_ptr<const TraceSource> reordered_traces(SharedArray array, Arrangement order,
                                                    const TraceFormat& format, Index block_bytes);

hdf5::NumberType number_type(SampleType type);

}  // namespace recon
