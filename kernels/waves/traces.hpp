#pragma once

#include <cmath>

#include "kernels/waves/pack.hpp"

// Linear maps along time, of traces that are stored [sample][trace].

namespace recon::waves {

/// Applies a matrix to every trace. One call makes `tile_rows` samples of `tile_traces` traces, and
/// both counts must be whole multiples of these.
struct TransformTraces {
  static constexpr int tile_rows = 8;
  static constexpr int tile_traces = 4;

  const float* matrix;  ///< [row / tile_rows][column][row % tile_rows]
  int rows;
  int columns;
  Index traces;
  const float* in;
  float* out;

  [[nodiscard]] Index calls() const { return rows / tile_rows * (traces / tile_traces); }

  RECON_KERNEL void operator()(Index call) const {
    using P = Pack<tile_traces>;
    const Index tile = call % (rows / tile_rows);
    const Index trace = call / (rows / tile_rows) * tile_traces;
    P sums[tile_rows] = {};
    for (int column = 0; column < columns; ++column) {
      const P value = P::load(in + column * traces + trace);
      const float* const weights = matrix + (tile * columns + column) * tile_rows;
      for (int row = 0; row < tile_rows; ++row) sums[row] = sums[row] + weights[row] * value;
    }
    for (int row = 0; row < tile_rows; ++row)
      sums[row].store(out + (tile * tile_rows + row) * traces + trace);
  }
};

/// Delays traces whose spectra are stored [frequency][real, imaginary][trace].
struct DelaySpectra {
  const float* delays;  ///< s, by trace
  Index traces;
  float angular_step;  ///< rad/s; frequency f is f + 1/2 of these
  float* spectra;

  RECON_KERNEL void operator()(Index i) const {
    const Index frequency = i / traces;
    const float phase = (float(frequency) + 0.5F) * angular_step * delays[i % traces];
    float* const real = spectra + frequency * traces + i;
    const float re = real[0];
    const float im = real[traces];
    real[0] = re * std::cos(phase) + im * std::sin(phase);
    real[traces] = im * std::cos(phase) - re * std::sin(phase);
  }
};

}  // namespace recon::waves
