#pragma once

// The CPU's schedules for the arithmetic in kernels/imaging/*.h.

#include <span>

#include "kernels/imaging/bodies.hpp"
#include "kernels/imaging/frames.hpp"

namespace recon::on_cpu {

void blend(const void* a, const void* b, void* out, const body::BlendJob& job);

/// `shape` is that of the output.
void sum_frames(const void* in, float* out, FrameShape shape, const body::SumJob& job);

/// Correlates with `taps`, given row by row.
void convolve(const void* in, Index frames, const body::ConvolveJob& job,
              std::span<const float> taps, float* out);

void convolve_separable(const void* in, Index frames, const body::ConvolveJob& job,
                        std::span<const float> along_row, std::span<const float> along_column,
                        float* out);

/// `right` and `confidence`, which is the left view's, may be null.
struct DisparityPointers {
  float* left;
  float* right;
  float* confidence;
};

/// No feature exceeds `highest_feature`.
void match_blocks(const std::uint16_t* left, const std::uint16_t* right, Index frames,
                  int highest_feature, const body::MatchJob& job, DisparityPointers maps);

/// From what describe_pixels made.
void match_semi_global(const std::uint32_t* left, const std::uint32_t* right, Index frames,
                       const body::MatchJob& job, DisparityPointers maps);

}  // namespace recon::on_cpu
