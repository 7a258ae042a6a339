#include "recon/waves/wave_grid.hpp"

#include <numbers>

#include "kernels/runtime/error.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

/// Cells a wavelength at the top of the band. An echo comes from detail of half a wavelength, which
/// takes four to hold; the rest leaves room for the medium's filter.
constexpr double cells_per_wavelength = 4.4;
/// With fewer, the taper of the pulse's spectrum passes the grid's Nyquist limit.
constexpr double fewest_cells_per_wavelength = 3;

/// The cosine of the flattest angle at which a wave may meet the absorbing edge on its way from one
/// element to another. At this angle the echo is under −70 dB.
constexpr double flattest_incidence = 0.28;

/// Between the absorbing edge and the nearest element: room for a footprint.
constexpr int clear_cells = 6;

/// So that a cell's place in a plane, and a row's in a volume, fit an int.
constexpr double longest_side = 32'768;

/// Moves each side of the box out until no mirror path by way of it is too flat.
void keep_echoes_steep(Box& box, std::span<const Element> elements, double spacing) {
  const double slope = flattest_incidence / std::sqrt(1 - flattest_incidence * flattest_incidence);
  const double beyond = (waves::edge_cells + clear_cells) * spacing;
  const std::vector<Index> some = spread_indices(std::ssize(elements), 512);
  for (const Index i : some) {
    for (const Index j : some) {
      const Point middle = 0.5 * (elements[i].position + elements[j].position);
      const Point half = elements[i].position - middle;
      for (int axis = 0; axis < 3; ++axis) {
        const double along = std::sqrt(std::max(0.0, dot(half, half) - half[axis] * half[axis]));
        box.low.at(axis) = std::min(box.low[axis], middle[axis] - slope * along + beyond);
        box.high.at(axis) = std::max(box.high[axis], middle[axis] + slope * along - beyond);
      }
    }
  }
}

Grid cover(const Box& box, int dimensions, double spacing) {
  Grid grid{.dimensions = dimensions, .spacing = {spacing, spacing, spacing}};
  for (int axis = 0; axis < dimensions; ++axis) {
    const double count =
        std::ceil(box.lengths()[axis] / spacing) + 1 + 2 * (waves::edge_cells + clear_cells);
    if (!(count <= longest_side)) {
      throw InputError(
          "waves need a grid of {:.3g} cells a side, {:.3g} mm each; lower the frequency, and "
          "check "
          "the units of lengths and speeds",
          count, 1e3 * spacing);
    }
    const int multiple = axis == 0 ? waves::row_multiple : 1;
    grid.size.at(axis) = ceil_div(int(count), multiple) * multiple;
    grid.center.at(axis) = box.middle()[axis];
  }
  return grid;
}

}  // namespace

waves::Block WaveGrid::cells_around(const Box& box, int margin) const {
  waves::Block block{{}, cells.size};
  for (int axis = 0; axis < cells.dimensions; ++axis) {
    const auto inside = [&](double cell) {
      return int(std::clamp(cell, 0.0, double(cells.size[axis])));
    };
    const int multiple = axis == 0 ? waves::row_multiple : 1;
    const int first = inside(place(box.low)[axis] - margin) / multiple * multiple;
    const int last = ceil_div(inside(place(box.high)[axis] + margin + 2), multiple) * multiple;
    if (last <= first) return {};
    block.low.at(axis) = first;
    block.size.at(axis) = last - first;
  }
  return block;
}

WaveGrid plan_wave_grid(const WaveScene& scene, const Pulse& pulse) {
  Box box = scene.object;
  for (const Element& element : scene.elements) element.include_face_in(box);
  const double path = box.longest();
  const double wavelength = scene.slowest / pulse.top();
  if (scene.spacing > wavelength / fewest_cells_per_wavelength) {
    throw InputError(
        "a spacing of {:.3g} mm cannot carry waves of {:.3g} MHz at {:.4g} m/s; use at most {:.3g} "
        "mm, or leave it out",
        1e3 * *scene.spacing, pulse.top() / 1e6, scene.slowest,
        0.995e3 * wavelength / fewest_cells_per_wavelength);
  }

  WaveGrid grid;
  // The error falls as the eighth power of the spacing, so a few small steps end the loop.
  double spacing = scene.spacing.value_or(wavelength / cells_per_wavelength);
  for (;; spacing *= 0.98) {
    grid.cells = cover(box, scene.dimensions, spacing);
    grid.stencil = Stencil::fit(pulse, spacing / scene.slowest);
    grid.phase_error = path / spacing * grid.stencil.phase_error(pulse, spacing / scene.slowest);
    if (scene.spacing || grid.phase_error <= phase_tolerance) break;
  }
  for (int axis = 0; axis < scene.dimensions; ++axis) {
    const double more = (filter_radius + waves::stencil_radius - clear_cells) * spacing;
    box.low.at(axis) = std::min(box.low[axis], scene.object.low[axis] - more);
    box.high.at(axis) = std::max(box.high[axis], scene.object.high[axis] + more);
  }
  keep_echoes_steep(box, scene.elements, spacing);
  grid.cells = cover(box, scene.dimensions, spacing);
  return grid;
}

}  // namespace recon
