#include "recon/waves/propagator.hpp"

#include "kernels/runtime/tasks.hpp"

namespace recon {
namespace {

/// Nepers that a wave loses on its way straight through the layer. More would let flatter waves in,
/// but the grid would echo the steeper profile.
constexpr double edge_nepers = 14;
/// σ rises as this power of the depth. With a square, the kink in its slope echoes at −45 dB.
constexpr int edge_power = 3;
/// α, in radians a cell. It damps the layer's static modes, and is far below any pulse's band.
constexpr double edge_shift = 0.04;

/// Beyond a shot's front: the reach of a stencil, and as much again for the grid's dispersion.
constexpr float front_margin = 2 * waves::stencil_radius;

// Cells of a batch of shots.
/// Their fields stay in the L2 cache of an H100 from step to step, which is 1.4 times as fast.
constexpr Index cached_gpu_cells = 2'700'000;
/// With fewer shots than this in the cache, launches cost more than it saves.
constexpr Index fewest_cached_shots = 8;
/// A step then takes a hundred times as long as its launch.
constexpr Index ample_gpu_cells = 100'000'000;
/// They stay in a core's L2 cache, and take much longer than waiting for the other threads.
constexpr Index cells_per_thread = 65'536;

waves::EdgeProfile edge_profile(double courant) {
  using waves::edge_cells;
  const double deepest = courant / 2 * edge_nepers * (edge_power + 1) / edge_cells;
  waves::EdgeProfile profile{};
  for (int slot = 0; slot < waves::edge_slots; ++slot) {
    const int from_end = std::min(slot, waves::edge_slots - 1 - slot);
    const double depth = std::max(0.0, 1 - double(from_end) / edge_cells);
    const double slope = deepest * edge_power * std::pow(depth, edge_power - 1) / edge_cells;
    profile.damping[slot] = float(deepest * std::pow(depth, edge_power));
    profile.slope[slot] = float(slot == from_end ? -slope : slope);
    profile.scale[slot] = 1 / (1 + profile.damping[slot]);
  }
  return profile;
}

}  // namespace

Propagator::Propagator(Device device, const WaveGrid& grid, Medium medium, const Pulse& pulse)
    : device_(device),
      grid_(grid),
      block_(medium.block),
      coefficients_(discretise(std::move(medium), grid, pulse)),
      courant2_(device, coefficients_.courant2),
      potential_(device, std::exchange(coefficients_.potential, {})),
      loss_(device, std::exchange(coefficients_.loss, {})),
      profile_(device, std::array{edge_profile(std::sqrt(coefficients_.courant2_around))}) {}

Index Propagator::relaxation_values() const { return waves::relaxation_processes * loss_.size(); }

Index Propagator::edge_values(int axis) const {
  if (axis >= grid_.cells.dimensions) return 0;
  return waves::edge_filters * volume(waves::edge_size(grid_.cells.size, axis));
}

double Propagator::bytes_per_shot() const {
  return sizeof(float) * double(2 * grid_.lattice().values(1) + relaxation_values() +
                                edge_values(0) + edge_values(1) + edge_values(2));
}

int Propagator::best_batch() const {
  const Index cells = grid_.cells.voxels();
  if (device_.is_cpu())
    return int(std::clamp<Index>(thread_count() * cells_per_thread / cells, 1, thread_count()));
  const Index cached = cached_gpu_cells / cells;
  return int(cached >= fewest_cached_shots ? cached : ceil_div(ample_gpu_cells, cells));
}

Wavefield Propagator::start(std::span<const waves::Origin> origins) const {
  const int shots = int(origins.size());
  const auto zeros = [&](Index size) { return Array<float>::zeros(device_, size); };
  return {.shots = shots,
          .now = zeros(grid_.lattice().values(shots)),
          .previous = zeros(grid_.lattice().values(shots)),
          .relaxation = zeros(shots * relaxation_values()),
          .edge = {zeros(shots * edge_values(0)), zeros(shots * edge_values(1)),
                   zeros(shots * edge_values(2))},
          .origins = {device_, origins}};
}

void Propagator::step(Wavefield& field) const {
  const auto& [poles, gains] = coefficients_.relaxation;
  const float decay = std::exp(-float(edge_shift) * std::sqrt(coefficients_.courant2_around));
  waves::run(device_, {.lattice = grid_.lattice(),
                       .shots = field.shots,
                       .now = field.now.data(),
                       .next = field.previous.data(),
                       .weights = grid_.stencil.weights,
                       .courant2 = coefficients_.courant2_around,
                       .object = {.block = block_,
                                  .courant2 = courant2_.data(),
                                  .potential = potential_.data(),
                                  .loss = loss_.data(),
                                  .memory = field.relaxation.data(),
                                  .pole = {float(poles[0]), float(poles[1])},
                                  .gain = {float(gains[0]), float(gains[1])}},
                       .edge = {profile_.data(),
                                decay,
                                {field.edge[0].data(), field.edge[1].data(), field.edge[2].data()}},
                       .origins = field.origins.data(),
                       .backwards = field.steps % 2 == 1,
                       .travelled = front_margin + float(field.steps++ * coefficients_.fastest)});
  field.now.swap(field.previous);
}

float Propagator::pressure_scale(Extent cell) const {
  const std::vector<float>& scale = coefficients_.pressure_scale;
  return !scale.empty() && block_.contains(cell) ? scale[block_.index(cell)] : 1;
}

float Propagator::source_scale(Extent cell) const {
  const float courant2 = block_.contains(cell) ? coefficients_.courant2[block_.index(cell)]
                                               : coefficients_.courant2_around;
  return courant2 * pressure_scale(cell) /
         (grid_.cells.dimensions == 3 ? float(grid_.spacing()) : 1);
}

}  // namespace recon
