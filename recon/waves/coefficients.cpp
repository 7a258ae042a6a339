#include "recon/waves/coefficients.hpp"

#include "kernels/runtime/error.hpp"
#include "recon/waves/leapfrog.hpp"

namespace recon {
namespace {

using std::numbers::pi;
using waves::Block;
using waves::stencil_radius;

/// Of the limit of stability. The margin covers the absorbing edge and the refit of relaxation.
constexpr double step_share = 0.96;

/// Of √ρ between neighbours. Beyond about 3, the stencil's negative weights let a mode grow.
constexpr float steepest_ratio = 2;

/// In cells. A cell nearer than this to gas counts as in it.
constexpr float on_surface = 0.01F;

/// Calls visit(index, cell) for a block's cells, counted from its corner, on all threads.
template <class Visit>
void for_each_cell(Extent size, const Visit& visit) {
#pragma omp parallel for
  for (Index row = 0; row < Index{size.y} * size.z; ++row) {
    for (int x = 0; x < size.x; ++x)
      visit(row * size.x + x, Extent{x, int(row % size.y), int(row / size.y)});
  }
}

/// Σ term(weight, index) over the stencil around a cell. The block's outer cells repeat beyond it.
template <class Term>
float sum_around(const WaveGrid& grid, Extent size, Index index, Extent at, const Term& term) {
  float sum = 0;
  for (int axis = 0; axis < grid.cells.dimensions; ++axis) {
    const Index stride = waves::Lattice{3, size}.stride(axis);
    for (int d = 1; d <= stencil_radius; ++d) {
      const float weight = grid.stencil.weights.second[d];
      sum += term(weight, index - std::min(d, at[axis]) * stride) +
             term(weight, index + std::min(d, size[axis] - 1 - at[axis]) * stride);
    }
  }
  return sum;
}

/// Makes the medium uniform across each absorbing layer, and for a stencil before it. A layer in a
/// medium that varies across it is unstable.
void extend_through_edge(Medium& medium, const WaveGrid& grid) {
  constexpr int depth = waves::edge_cells + stencil_radius;
  const Block& block = medium.block;
  for_each_cell(block.size, [&](Index i, Extent at) {
    Extent inner = at;
    for (int axis = 0; axis < grid.cells.dimensions; ++axis) {
      const int cell =
          std::clamp(block.low[axis] + at[axis], depth, grid.cells.size[axis] - 1 - depth);
      inner.at(axis) = std::clamp(cell - block.low[axis], 0, block.size[axis] - 1);
    }
    if (inner == at) return;
    for (auto* values :
         {&medium.sound_speed, &medium.attenuation, &medium.density, &medium.gas_distance}) {
      if (!values->empty()) (*values)[i] = (*values)[block.index(block.low + inner)];
    }
  });
}

/// √(ρ/ρ₀), raised where it would fall too steeply from a neighbour.
std::vector<float> root_density(const Medium& medium) {
  std::vector<float> root = medium.density;
  for (float& value : root) value = std::sqrt(value / float(medium.around.density));
  const Extent size = medium.block.size;
  if (root.empty() || std::ranges::max(root) <= steepest_ratio * std::ranges::min(root))
    return root;
  for (int axis = 0; axis < 3; ++axis) {
    const Index stride = waves::Lattice{3, size}.stride(axis);
    const auto limit = [&](Index low, Index from, Index to) {
      if (low / stride % size[axis] + 1 < size[axis])
        root[to] = std::max(root[to], root[from] / steepest_ratio);
    };
    for (Index i = 0; i < std::ssize(root); ++i) limit(i, i, i + stride);
    for (Index i = std::ssize(root) - 1; i >= 0; --i) limit(i, i + stride, i);
  }
  return root;
}

/// q = √ρ ∇²(1/√ρ) by the step's own stencil, so that a uniform pressure stays at rest.
std::vector<float> potential_of(const std::vector<float>& root, const WaveGrid& grid, Extent size) {
  std::vector<float> potential(root.size());
  if (root.empty()) return potential;
  for_each_cell(size, [&](Index i, Extent at) {
    potential[i] = sum_around(grid, size, i, at, [&](float weight, Index j) {
      return weight * (root[i] - root[j]) / root[j];
    });
  });
  return potential;
}

/// Holds the cells in gas at zero, by giving them no speed. A cell beside them sees in their place
/// the straight line from its own value to zero on the surface, which adds to its potential (Gibou,
/// Fedkiw, Cheng and Kang 2002). Near the surface that term has no bound, so the cell is slowed to
/// keep the time step; it holds almost no pressure, and its speed hardly matters.
void release_pressure(Medium& medium, const WaveGrid& grid, std::vector<float>& potential) {
  const std::vector<float>& distance = medium.gas_distance;
  if (distance.empty()) return;
  potential.resize(distance.size());
  const auto room = float(grid.cells.dimensions * grid.stencil.squared_wavenumber(pi));
  for_each_cell(medium.block.size, [&](Index i, Extent at) {
    if (distance[i] < on_surface) {
      medium.sound_speed[i] = 0;
      return;
    }
    const float added = sum_around(grid, medium.block.size, i, at, [&](float weight, Index j) {
      return distance[j] < on_surface ? -weight * distance[j] / distance[i] : 0;
    });
    if (added <= 0) return;  // a negative potential could trap a mode that grows
    potential[i] += added;
    medium.sound_speed[i] *= std::sqrt(room / (room + added));
  });
}

/// In (m/s)² a cell²: Gershgorin's bound on the eigenvalues of c·(q − ∇²)·c.
double stiffness(const Medium& medium, const std::vector<float>& potential, const WaveGrid& grid) {
  const std::vector<float>& speed = medium.sound_speed;
  const float centre = -float(grid.cells.dimensions) * grid.stencil.weights.second[0];
  std::vector<float> bounds(speed.size());
  for_each_cell(medium.block.size, [&](Index i, Extent at) {
    const auto term = [&](float weight, Index j) { return std::abs(weight) * speed[j]; };
    bounds[i] = speed[i] * (speed[i] * (centre + (potential.empty() ? 0 : potential[i])) +
                            sum_around(grid, medium.block.size, i, at, term));
  });
  bounds.push_back(float(std::pow(medium.around.sound_speed, 2) * grid.cells.dimensions *
                         grid.stencil.squared_wavenumber(pi)));
  return std::ranges::max(bounds);
}

/// The complex c² of a cell at the law's frequency.
std::complex<double> squared_speed(const Material& material) {
  if (material.sound_speed == 0) return 0;
  const std::complex<double> speed =
      std::conj(material.slowness()) / std::norm(material.slowness());
  return speed * speed;
}

/// The largest 1/Q of the medium.
double strongest_loss(const Medium& medium) {
  double strongest = 0;
  for (Index i = 0; i < std::ssize(medium.attenuation); ++i)
    strongest = std::max<double>(strongest, medium.attenuation[i] * medium.sound_speed[i]);
  return 2 * Material::slowness_per_attenuation * strongest;
}

}  // namespace

Coefficients discretise(Medium medium, const WaveGrid& grid, const Pulse& pulse) {
  extend_through_edge(medium, grid);
  Coefficients result{.pressure_scale = root_density(medium)};
  result.potential = potential_of(result.pressure_scale, grid, medium.block.size);
  release_pressure(medium, grid, result.potential);
  result.time_step =
      step_share * 2 * grid.spacing() / std::sqrt(stiffness(medium, result.potential, grid));

  // c² at an angle a step, over that at the law's frequency, in the cell that absorbs most.
  const double strongest = strongest_loss(medium);
  std::complex<double> response;
  const auto relative_stiffness = [&](double angle) {
    return 1 + strongest * (result.relaxation.response(angle) - response).real() / response.imag();
  };
  const auto fit = [&] {
    result.relaxation = Relaxation::fit(medium.law, pulse, result.time_step, strongest);
    response = result.relaxation.response(leapfrog_angle(medium.law.frequency, result.time_step));
  };
  double stiffening = 1;
  if (!medium.attenuation.empty()) {
    // The shortest waves travel faster than the pulse does, and it is they that limit the step.
    const double lossless_step = result.time_step;
    for (int pass = 0; pass < 3; ++pass) {
      fit();
      stiffening = relative_stiffness(pi);
      result.time_step = lossless_step / std::sqrt(stiffening);
    }
    fit();
    if (!(relative_stiffness(0) > 0)) {
      throw InputError(
          "an attenuation of {:.3g} dB/(cm·MHz) is too strong for waves with a power of {:g}; "
          "check "
          "its unit",
          std::ranges::max(medium.attenuation), medium.law.power);
    }
    result.loss.resize(medium.attenuation.size());
  }

  const double scale = std::pow(result.time_step / grid.spacing(), 2);
  result.courant2_around = float(scale * std::pow(medium.around.sound_speed, 2));
  result.courant2.resize(medium.sound_speed.size());
  for_each_cell(medium.block.size, [&](Index i, Extent /*at*/) {
    const std::complex<double> wanted =
        scale * squared_speed({medium.sound_speed[i],
                               medium.attenuation.empty() ? 0 : medium.attenuation[i]});
    const double loss = result.loss.empty() ? 0 : -wanted.imag() / response.imag();
    if (!result.loss.empty()) result.loss[i] = float(loss);
    result.courant2[i] = float(wanted.real() + loss * response.real());
  });
  double fastest = medium.around.sound_speed;
  for (const float value : medium.sound_speed) fastest = std::max<double>(fastest, value);
  result.fastest =
      fastest * std::sqrt(scale * stiffening) * leapfrog_haste(pulse.cutoff(), result.time_step);
  return result;
}

}  // namespace recon
