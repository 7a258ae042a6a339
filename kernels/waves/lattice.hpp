#pragma once

#include "kernels/geometry/vec3.hpp"

namespace recon::waves {

/// Cells on each side of the centre that a derivative reads.
inline constexpr int stencil_radius = 4;

/// Rows, and the parts of rows that hold an object, are whole multiples of the widest Pack.
inline constexpr int row_multiple = 16;

/// A box of cells.
struct Block {
  Extent low;
  Extent size;

  [[nodiscard]] RECON_KERNEL bool contains(Extent at) const {
    return unsigned(at.x - low.x) < unsigned(size.x) && unsigned(at.y - low.y) < unsigned(size.y) &&
           unsigned(at.z - low.z) < unsigned(size.z);
  }

  /// Of a cell, in an array of this block's cells with x fastest.
  [[nodiscard]] RECON_KERNEL Index index(Extent at) const {
    return Index{(at.z - low.z) * size.y + at.y - low.y} * size.x + (at.x - low.x);
  }
  [[nodiscard]] RECON_KERNEL Extent cell(Index index) const {
    return low +
           Extent{int(index % size.x), int(index / size.x % size.y), int(index / size.x / size.y)};
  }
};

/// Where the cells of several shots lie in one array. Rows of zeros (in 3D, planes) stand before,
/// between and after the shots. The faster axes have none: a stencil at the end of a row reads the
/// start of the next, where the absorbing edge leaves no more of a wave than a wall would return.
struct Lattice {
  int dimensions;
  Extent size;

  [[nodiscard]] RECON_KERNEL Index stride(int axis) const {
    return axis == 0 ? 1 : axis == 1 ? size.x : Index{size.x} * size.y;
  }
  [[nodiscard]] RECON_KERNEL Index gap() const { return stencil_radius * stride(dimensions - 1); }
  [[nodiscard]] RECON_KERNEL Index shot_stride() const { return volume(size) + gap(); }
  [[nodiscard]] RECON_KERNEL Index values(int shots) const { return shots * shot_stride() + gap(); }

  [[nodiscard]] RECON_KERNEL Index index(int shot, Extent at) const {
    return gap() + shot * shot_stride() + Block{{}, size}.index(at);
  }
};

}  // namespace recon::waves
