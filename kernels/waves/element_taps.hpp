#pragma once

#include "kernels/signals/thread_group.hpp"
#include "kernels/waves/lattice.hpp"

// An element's footprint is a sparse row of weights on the cells around it. Receivers apply such
// rows to the field, and sources their transpose.

namespace recon::waves {

/// Adds the sources' signals to the field. One call serves one cell, so the sums keep their order.
struct Inject {
  const Index* cells;  ///< places in the field
  const int* starts;   ///< of each cell's entries
  const int* sources;
  const float* weights;
  const float* signals;  ///< at this step, by source
  float* field;

  RECON_KERNEL void operator()(Index i) const {
    float sum = 0;
    for (int k = starts[i]; k < starts[i + 1]; ++k) sum += weights[k] * signals[sources[k]];
    field[cells[i]] += sum;
  }
};

/// Reads one sample of each trace, which are ordered [shot][receiver].
struct Record {
  const int* starts;   ///< of each receiver's entries
  const Index* cells;  ///< places in the first shot's field
  const float* weights;
  int receivers;
  const float* field;
  Index shot_stride;
  float* samples;

  RECON_KERNEL void operator()(Index trace) const {
    const float* const shot = field + trace / receivers * shot_stride;
    const Index receiver = trace % receivers;
    samples[trace] = thread_group::sum(starts[receiver], starts[receiver + 1],
                                       [&](int k) { return weights[k] * shot[cells[k]]; });
  }
};

/// Adds the first shot's field in a block of cells, times a weight, to an array of that block.
struct Accumulate {
  const float* field;
  Lattice lattice;
  Extent low;
  float weight;
  float* sum;

  RECON_KERNEL void operator()(const Site& site) const {
    sum[site.index] += weight * field[lattice.index(0, low + site.at)];
  }
};

}  // namespace recon::waves
