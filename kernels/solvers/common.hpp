#pragma once

#include "kernels/runtime/arithmetic.hpp"
#include "kernels/runtime/launch.hpp"
#include "kernels/runtime/reduce.hpp"

// Kernel bodies that every solver uses.

namespace recon {

struct Bounds {
  float lower = -INFINITY;
  float upper = INFINITY;

  RECON_KERNEL float operator()(float x) const { return clamped(x, lower, upper); }
};

struct Fill {
  float value;
  float* values;

  RECON_KERNEL void operator()(Index i) const { values[i] = value; }
};

struct Confine {
  Bounds bounds;
  float* image;

  RECON_KERNEL void operator()(Index i) const { image[i] = bounds(image[i]); }
};

/// Turns a projection into the data minus it.
struct Residual {
  const float* data;
  float* projection;

  RECON_KERNEL void operator()(Index i) const { projection[i] = data[i] - projection[i]; }
};

struct Weigh {
  const float* weights;
  float* values;

  RECON_KERNEL void operator()(Index i) const { values[i] *= weights[i]; }
};

/// image = keep·image + take·other. With a `keep` of 0, the image may hold anything.
struct Mix {
  float keep, take;
  const float* other;
  float* image;

  RECON_KERNEL void operator()(Index i) const {
    const float kept = keep * image[i];
    image[i] = (keep == 0 ? 0 : kept) + take * other[i];
  }
};

struct Values {
  const float* values;

  RECON_KERNEL Terms<1> operator()(Index i) const { return {values[i]}; }
};

struct Squares {
  const float* values;

  RECON_KERNEL Terms<1> operator()(Index i) const { return {values[i] * values[i]}; }
};

/// Over the rows that count: their number, length and size of data (up to `limit`), and their
/// weight times that size. Marks them, and leaves each one's share of the data term's curvature.
struct SumRowScales {
  const float* data;
  const float* weights;
  const float* lengths;
  float limit;
  float* marks;
  float* curvatures;

  RECON_KERNEL Terms<4> operator()(Index i) const {
    const float counts = (weights[i] > 0) & (lengths[i] > 0) ? 1 : 0;
    curvatures[i] = weights[i] * weights[i] * lengths[i];
    marks[i] = counts;
    const float size = counts * lesser(std::abs(data[i]), limit);
    return {counts, counts * lengths[i], size, size * weights[i]};
  }
};

/// An image's sum over one block of voxels, and the square of that.
struct BlockSumAndSquare {
  const float* image;
  Extent size;
  Extent block;
  Extent blocks{ceil_div(size.x, block.x), ceil_div(size.y, block.y), ceil_div(size.z, block.z)};

  RECON_KERNEL Terms<2> operator()(Index i) const {
    const int at = int(i);
    const Extent first =
        block * Extent{at % blocks.x, at / blocks.x % blocks.y, at / blocks.x / blocks.y};
    const Extent end = first + block;
    float sum = 0;
    for (int z = first.z; z < std::min(end.z, size.z); ++z) {
      for (int y = first.y; y < std::min(end.y, size.y); ++y) {
        const float* const row = image + (Index{z} * size.y + y) * size.x;
        for (int x = first.x; x < std::min(end.x, size.x); ++x) sum += row[x];
      }
    }
    return {sum, sum * sum};
  }
};

/// The squared change since the snapshot and the squared size, where the rows are, and how many
/// rows that is. Renews the snapshot.
struct MeasureChange {
  const float* image;
  const float* coverage;
  float scale;  ///< brings the image near 1, so that its squares stay in range
  float* snapshot;

  RECON_KERNEL Terms<3> operator()(Index i) const {
    const float change = scale * (image[i] - snapshot[i]);
    const float size = scale * image[i];
    snapshot[i] = image[i];
    return {coverage[i] * change * change, coverage[i] * size * size, coverage[i]};
  }
};

struct SquaredGroupSums {
  const std::int32_t* first_row;
  const std::int32_t* rows;
  const float* values;

  RECON_KERNEL Terms<1> operator()(Index group) const {
    float total = 0;
    for (int i = first_row[group]; i < first_row[group + 1]; ++i) total += values[rows[i]];
    return {total * total};
  }
};

/// What independent noise would have to be to disturb the image as much as a residual does, from
/// its sum of squares and the sum of the squares of its groups' sums. The two are equal for
/// independent noise. Errors of the model are shared by neighbouring rows, and do not average out.
struct ResidualNoise {
  double independent;  ///< variance
  double shared;       ///< variance

  RECON_KERNEL ResidualNoise(double squares, double group_squares, double rows)
      : independent(squares / rows),
        shared(unseen * std::fmax(group_squares - squares, 0.0) / rows) {}

  /// The image absorbs most of a shared error, so the residual shows only a part of it.
  static constexpr double unseen = 4;
};

/// One line of the convergence history: the sum of squared residuals, and the featuresive.
using Record = std::array<double, 2>;

}  // namespace recon

#ifdef RECON_BUILD_SOLVER_KERNELS
RECON_CUDA_FOR_EACH(recon::Fill);
RECON_CUDA_FOR_EACH(recon::Confine);
RECON_CUDA_FOR_EACH(recon::Residual);
RECON_CUDA_FOR_EACH(recon::Weigh);
RECON_CUDA_FOR_EACH(recon::Mix);
RECON_CUDA_SUM(recon::Values);
RECON_CUDA_SUM(recon::Squares);
RECON_CUDA_SUM(recon::SumRowScales);
RECON_CUDA_SUM(recon::BlockSumAndSquare);
RECON_CUDA_SUM(recon::MeasureChange);
RECON_CUDA_SUM(recon::SquaredGroupSums);
#endif
