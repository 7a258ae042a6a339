#include "kernels/rays/tiling.hpp"

#include <algorithm>

namespace recon {
namespace {

/// The smallest tile side that needs no more tiles than `largest` does.
int even_side(int length, int largest) { return ceil_div(length, ceil_div(length, largest)); }

}  // namespace

Tiling::Tiling(const Grid& grid, int footprint_voxels, const TileRequest& request)
    : size(grid.size), axes(grid.dimensions), halo(footprint_voxels > 1 ? 1 : 0) {
  const int v_halo = axes == 3 ? halo : 0;
  const int plane_cells = request.most_cells / request.depth;
  for (int axis = 0; axis < 3; ++axis) {
    TileShape& shape = shapes.at(axis);
    shape.first_tile = tiles;
    if (axis == axes) break;

    const Extent length{size[axis], size[u_axis(axis)], size[v_axis(axis)]};
    const int height = even_side(length.z, int(1.1 * std::sqrt(plane_cells)) - v_halo);
    const int width = even_side(length.y, plane_cells / (height + v_halo) - halo);
    // Odd sides keep a CPU's cells from sharing the same few cache sets.
    const int odd = request.slabs_fastest ? 0 : 1;
    const Extent held{request.depth, (width + halo) | odd, (height + v_halo) | odd};
    shape.held = held;
    shape.owned = {request.depth, width, height};
    shape.stride = request.slabs_fastest ? Extent{1, held.x, held.x * held.y}
                                         : Extent{held.y * held.z, 1, held.y};
    shape.count = {ceil_div(length.x, request.depth), ceil_div(length.y, width),
                   ceil_div(length.z, height)};
    cells = std::max(cells, int(volume(held)));
    tiles += int(volume(shape.count));
  }
}

std::vector<Placement> Tiling::placements() const {
  std::vector<Placement> table;
  for (int major = 0; major < axes; ++major) {
    const TileShape shape = shapes[major];
    const Extent tile_stride{1, shape.count.x, shape.count.x * shape.count.y};
    for (int axis = 0; axis < 3; ++axis) {
      const int role = axis == major ? 0 : axis == u_axis(major) ? 1 : 2;
      const int owned = shape.owned[role];
      const auto place = [&](int tile, int within) {
        const Index first = role == 0 ? shape.first_tile : 0;
        return (first + tile * tile_stride[role]) * cells + within * shape.stride[role];
      };
      for (int i = 0; i < size[axis]; ++i) {
        const bool in_halo = halo > 0 && role > 0 && i > 0 && i % owned == 0;
        table.push_back({place(i / owned, i % owned), in_halo ? place(i / owned - 1, owned) : -1});
      }
    }
  }
  return table;
}

}  // namespace recon
