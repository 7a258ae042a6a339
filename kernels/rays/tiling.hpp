#pragma once

#include <vector>

#include "kernels/rays/path.hpp"

// Without a stored matrix, products run tile by tile, so that the voxels at hand sit in a GPU's
// shared memory or a CPU's cache. The grid is tiled once for each major axis, and a staged copy of
// the image holds every tile as one block of cells.

namespace recon {

/// The consecutive slabs of one path that lie in one tile.
struct alignas(8) Segment {
  std::int32_t path;
  std::int16_t slab;
  std::int16_t count;
};

/// What a back end asks of its tiles.
struct TileRequest {
  int depth;           ///< slabs, at most 255
  int most_cells;      ///< with the halo
  bool slabs_fastest;  ///< in memory; otherwise u is
};

/// The tiles of one major axis. Components are ordered slab, u, v.
struct TileShape {
  Extent held;    ///< cells in a tile
  Extent owned;   ///< voxels in a tile; footprints may reach one further, into a halo
  Extent stride;  ///< between cells
  Extent count;   ///< tiles
  int first_tile;
};

struct Tile {
  int axis;
  Extent origin;
  Extent stride;
  Plane plane;

  template <int Voxels>
  [[nodiscard]] RECON_KERNEL int cell(int slab, const Footprint<Voxels>& footprint) const {
    return slab * stride.x + footprint.u * stride.y + footprint.v * stride.z - dot(origin, stride);
  }

  /// From a footprint's first cell to its i-th.
  [[nodiscard]] RECON_KERNEL int corner(int i) const { return i % 2 * stride.y + i / 2 * stride.z; }
};

/// One coordinate's part of a voxel's place in the staged image; the three parts add up.
struct alignas(16) Placement {
  Index own;
  Index halo;  ///< in the previous tile; negative when the voxel is in no halo
};

struct Tiling {
  Extent size;
  int axes = 0;
  int halo = 0;
  int cells = 0;  ///< from one tile to the next
  int tiles = 0;
  Vec3<TileShape> shapes;

  Tiling(const Grid& grid, int footprint_voxels, const TileRequest& request);

  [[nodiscard]] Index staged_cells() const { return Index{cells} * tiles; }

  /// For each major axis, the placements of every x, then y, then z.
  [[nodiscard]] std::vector<Placement> placements() const;

  [[nodiscard]] RECON_KERNEL Tile tile(int index) const {
    const int axis = index < shapes.y.first_tile ? 0 : index < shapes.z.first_tile ? 1 : 2;
    const TileShape shape = shapes[axis];
    const int local = index - shape.first_tile;
    const Extent at{local % shape.count.x, local / shape.count.x % shape.count.y,
                    local / shape.count.x / shape.count.y};
    return {axis, at * shape.owned, shape.stride, Plane(size, axis)};
  }

  /// Calls visit(tile, first slab, slab count) for each of a path's segments.
  template <class Model, class Visit>
  RECON_KERNEL void cut(const Path& path, const Visit& visit) const {
    const TileShape shape = shapes[path.axis];
    const Plane plane(size, path.axis);
    for (int slab = path.first_slab(); slab < path.end_slab();) {
      const auto start = Model::footprint(path, slab, plane);
      const Extent at = Extent{slab, start.u, start.v} / shape.owned;
      const Extent origin = at * shape.owned;
      const auto stays_until = [&](int later) {
        const auto footprint = Model::footprint(path, later, plane);
        return unsigned(footprint.u - origin.y) < unsigned(shape.owned.y) &&
               unsigned(footprint.v - origin.z) < unsigned(shape.owned.z);
      };
      int end = std::min(origin.x + shape.owned.x, path.end_slab());
      if (!stays_until(end - 1)) {
        for (int inside = slab; inside + 1 < end;) {
          const int middle = (inside + end) / 2;
          (stays_until(middle) ? inside : end) = middle;
        }
      }
      visit(shape.first_tile + (at.z * shape.count.y + at.y) * shape.count.x + at.x, slab,
            end - slab);
      slab = end;
    }
  }
};

}  // namespace recon
