#pragma once

#include "kernels/runtime/portable.hpp"
#include "recon/core/context.hpp"

// What no input may exceed. Each limit is checked before memory is taken for what it counts.

namespace recon {

inline constexpr Index most_measurements = 10'000'000'000;
inline constexpr Index most_samples = 1 << 20;       ///< of one trace
inline constexpr Index most_variables = 1'000'000;   ///< of a MAT file, with all cells and fields
inline constexpr int most_nesting = 32;              ///< of a MAT file's structs and cells
inline constexpr int most_axes = 32;                 ///< of an array
inline constexpr Index most_config_bytes = 1 << 20;  ///< yaml-cpp limits the nesting itself
inline constexpr Index most_line_bytes = 1 << 16;    ///< of a table

// An unwritten dataset can declare any shape. One that exceeds both of these is refused.
inline constexpr Index most_unwritten_values = 1 << 24;
inline constexpr Index most_values_per_byte = 100'000;

}  // namespace recon
