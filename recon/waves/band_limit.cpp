// The filter is separable. Along x it is exact: each surface that a line crosses adds the filter's
// step response. Along y and z it is a sum over several lines to each cell.

#include "recon/waves/band_limit.hpp"

#include <array>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/tasks.hpp"
#include "recon/waves/windowed_sinc.hpp"

namespace recon {
namespace {

// Flat to 0.1% up to 2.4 radians a cell, and under 0.1% from 3.9 on.
constexpr int radius = filter_radius;
constexpr double window_shape = 6;

/// Lines to a cell, along y and z each. A surface along x is misplaced by half their distance at
/// most.
constexpr int lines_per_cell(int dimensions) { return dimensions == 2 ? 16 : 6; }

/// Rows and planes of a piece of work, which repeats the lines within `radius` of its neighbours.
constexpr int piece_side = 48;

// The filter overshoots a step by 9%. Soft tissue stays within these bounds by itself.
/// Of the stiffest material's. It keeps the time step long beside bone.
constexpr float least_compressibility = 0.75F;
/// Of the lossiest material's 1/Q. Beside metal, the ratio of two filtered values has no bound.
constexpr float most_absorption = 2;

/// In cells. The share of gas is blurred by a Gaussian in place of the filter, since the distance
/// from a plane surface can be read back from that in any direction. Bubbles thinner than about two
/// of these are lost.
constexpr double gas_blur = 0.5;

/// α/k. This is 8 dB a wavelength, or six times what bone absorbs.
constexpr double most_nepers_per_radian = 0.15;

/// What is filtered, relative to the surroundings: all are zero there. The first two are the parts
/// of the complex compressibility 1/ρc².
enum Property { compressibility, absorption, log_density, gas, properties };
using Properties = std::array<float, properties>;
using Cells = std::vector<Properties>;

Properties properties_of(const Material& material, const Material& around) {
  if (material.is_gas_in(around)) return {0, 0, 0, 1};
  const std::complex<double> slowness = material.slowness() * around.sound_speed;
  if (-slowness.imag() > most_nepers_per_radian * slowness.real()) {
    throw InputError(
        "an attenuation of {:g} dB/(cm·MHz) at {:g} m/s leaves no wave to simulate; check its unit",
        material.attenuation, material.sound_speed);
  }
  const std::complex<double> kappa = slowness * slowness * (around.density / material.density);
  return {float(kappa.real() - 1), float(-kappa.imag()),
          float(std::log(material.density / around.density)), 0};
}

void add_scaled(const Properties* from, Properties weights, Index count, Properties* to) {
  for (Index i = 0; i < count; ++i) {
    for (int p = 0; p < properties; ++p) to[i][p] += weights[p] * from[i][p];
  }
}

Properties minus(Properties a, const Properties& b) {
  for (int p = 0; p < properties; ++p) a[p] -= b[p];
  return a;
}

/// Among the materials that were met.
struct Extremes {
  float stiffest = 1;  ///< compressibility
  float lossiest = 0;  ///< 1/Q

  void include(Extremes other) {
    stiffest = std::min(stiffest, other.stiffest);
    lossiest = std::max(lossiest, other.lossiest);
  }
};

/// The response of each property to a step at 0, from a table.
class StepResponse {
 public:
  StepResponse() {
    std::vector<double> sums(table_.size());
    for (int i = 1; i < std::ssize(sums); ++i)
      sums[i] = sums[i - 1] + windowed_sinc((i - 0.5) / steps - radius, radius, window_shape);
    for (int i = 0; i < std::ssize(sums); ++i) {
      table_[i].fill(float(sums[i] / sums.back()));
      table_[i][gas] =
          float(std::erfc((radius - double(i) / steps) / (gas_blur * std::numbers::sqrt2)) / 2);
    }
  }

  Properties operator()(double cells) const {
    const double at = std::clamp((cells + radius) * steps, 0.0, 2.0 * radius * steps);
    const int below = std::min(int(at), 2 * radius * steps - 1);
    Properties value = table_[below];
    for (int p = 0; p < properties; ++p)
      value[p] += float(at - below) * (table_[below + 1][p] - value[p]);
    return value;
  }

 private:
  static constexpr int steps = 96;  ///< to a cell
  std::array<Properties, 2 * radius * steps + 1> table_{};
};

/// Filters some rows and planes of a block.
class PieceFilter {
 public:
  PieceFilter(const SharpObject& object, const Material& around, const WaveGrid& grid,
              waves::Block piece)
      : object_(object), around_(around), grid_(grid), piece_(piece) {}

  Cells run() {
    const auto rows = [&](double z, Cells& plane) {
      return filter_along(1, plane, [&](double y, Cells& row) { return filter_line(y, z, row); });
    };
    Cells cells(volume(piece_.size));
    if (grid_.cells.dimensions == 2) {
      rows(0, cells);
    } else {
      filter_along(2, cells, rows);
    }
    return cells;
  }

  [[nodiscard]] Extremes extremes() const { return extremes_; }

 private:
  /// Sums the layers that layer_at(place, layer) makes. All return whether they met the object.
  template <class LayerAt>
  bool filter_along(int axis, Cells& sums, const LayerAt& layer_at) {
    const int count = piece_.size[axis];
    const int lines = lines_per_cell(grid_.cells.dimensions);
    Cells layer(sums.size() / count);
    std::ranges::fill(sums, Properties{});
    bool met = false;
    for (int line = -radius * lines; line < (count - 1 + radius) * lines; ++line) {
      const double from = double(line) / lines;
      const double to = double(line + 1) / lines;
      if (!layer_at(piece_.low[axis] + (from + to) / 2, layer)) continue;
      met = true;
      for (int i = std::max(0, int(from) - radius); i < std::min(count, int(to) + radius + 1);
           ++i) {
        add_scaled(layer.data(), minus(step_(i - from), step_(i - to)), std::ssize(layer),
                   &sums[i * layer.size()]);
      }
    }
    return met;
  }

  bool filter_line(double y, double z, Cells& row) {
    const int count = piece_.size.x;
    const double length = count + 2 * radius;
    Point from =
        first_centre(grid_.cells) + grid_.spacing() * Point{double(piece_.low.x - radius), y, z};
    object_.cross(from, from + Point{length * grid_.spacing()}, stretches_);
    if (stretches_.size() == 1 && stretches_[0].material == around_) return false;

    // A cell takes the value of its own stretch, and from each surface near it the difference
    // between the smooth step and the sharp one.
    std::ranges::fill(row, Properties{});
    Properties before{};
    double start = -radius;
    for (const Stretch& stretch : stretches_) {
      const Properties value = properties_of(stretch.material, around_);
      extremes_.include(
          {1 + value[compressibility], value[absorption] / (1 + value[compressibility])});
      const double end = stretch.end * length - radius;
      const int first = int(std::ceil(start));
      constexpr Properties whole{1, 1, 1, 1};
      for (int x = std::max(0, first); x < count && x < end; ++x)
        add_scaled(&value, whole, 1, &row[x]);
      const Properties jump = minus(value, before);
      for (int x = std::max(0, first - radius); x < std::min(count, first + radius); ++x)
        add_scaled(&jump, minus(step_(x - start), x >= first ? whole : Properties{}), 1, &row[x]);
      before = value;
      start = end;
    }
    return true;
  }

  const SharpObject& object_;
  const Material& around_;
  const WaveGrid& grid_;
  waves::Block piece_;
  StepResponse step_;
  std::vector<Stretch> stretches_;
  Extremes extremes_;
};

/// Raises a property to `floor` at the cost of neighbours that have some to spare. Keeping its sum
/// keeps each surface in its place.
void fill_undershoots(Cells& cells, Extent size, Property property, float floor) {
  const waves::Block block{{}, size};
  for (Index i = 0; i < std::ssize(cells); ++i) {
    float lack = floor - cells[i][property];
    if (lack <= 0) continue;
    cells[i][property] = floor;
    const Extent at = block.cell(i);
    for (int distance = 1; distance <= radius && lack > 0; ++distance) {
      const auto each_neighbour = [&](const auto& visit) {
        for (int side = 0; side < 6; ++side) {
          Extent other = at;
          other.at(side / 2) += side % 2 == 0 ? distance : -distance;
          if (!block.contains(other)) continue;
          if (float& value = cells[block.index(other)][property]; value > floor) visit(value);
        }
      };
      float spare = 0;
      each_neighbour([&](float value) { spare += value - floor; });
      each_neighbour(
          [&](float& value) { value -= std::min(1.0F, lack / spare) * (value - floor); });
      lack -= spare;
    }
  }
}

/// Inverts the blur by Pólya's approximation of the normal distribution. Floats resolve a share
/// down to 1e-5, which is at about two cells.
float distance_from_gas(float share) {
  const double tail = std::max(1e-5F, std::min(share, 1 - share));
  const double cells =
      gas_blur * std::sqrt(-std::numbers::pi / 2 * std::log(4 * tail * (1 - tail)));
  return float(share < 0.5F ? cells : -cells);
}

void store(const Properties& cell, float lossiest, Index at, Medium& medium) {
  const double density = std::exp(cell[log_density]);
  const float real = 1 + cell[compressibility];
  const std::complex<double> kappa(
      real, -std::clamp(cell[absorption], 0.0F, most_absorption * lossiest * real));
  const std::complex<double> slowness = std::sqrt(kappa * density) / medium.around.sound_speed;
  medium.sound_speed[at] = float(1 / slowness.real());
  medium.attenuation[at] = float(-slowness.imag() / Material::slowness_per_attenuation);
  medium.density[at] = float(density * medium.around.density);
  if (!medium.gas_distance.empty()) medium.gas_distance[at] = distance_from_gas(cell[gas]);
}

void drop_if_uniform(std::vector<float>& values, double around) {
  if (std::ranges::all_of(values, [&](float value) { return value == float(around); })) values = {};
}

}  // namespace

Medium band_limit(const SharpObject& object, const Material& around, const AbsorptionLaw& law,
                  const WaveGrid& grid) {
  // The potential that stands for density reaches a stencil farther than the filter does.
  Medium medium{around, law, grid.cells_around(object.bounds, radius + waves::stencil_radius)};
  const waves::Block& block = medium.block;
  Cells cells(volume(block.size));
  const int across = ceil_div(block.size.y, piece_side);
  std::vector<Extremes> by_piece(across * ceil_div(block.size.z, piece_side));
  if (by_piece.empty()) return medium;
  run_tasks(std::ssize(by_piece), [&](Index task) {
    const Extent skip{0, int(task % across) * piece_side, int(task / across) * piece_side};
    const waves::Block piece{block.low + skip,
                             {block.size.x, std::min(piece_side, block.size.y - skip.y),
                              std::min(piece_side, block.size.z - skip.z)}};
    PieceFilter filter(object, around, grid, piece);
    for (Index i = 0; const Properties& cell : filter.run())
      cells[block.index(piece.cell(i++))] = cell;
    by_piece[task] = filter.extremes();
  });
  Extremes extremes;
  for (const Extremes piece : by_piece) extremes.include(piece);
  fill_undershoots(cells, block.size, compressibility,
                   least_compressibility * extremes.stiffest - 1);
  fill_undershoots(cells, block.size, absorption, 0);  // any gain could feed a trapped wave

  for (auto* values : {&medium.sound_speed, &medium.attenuation, &medium.density})
    values->resize(cells.size());
  if (std::ranges::any_of(cells, [](const Properties& cell) { return cell[gas] >= 0.5F; }))
    medium.gas_distance.resize(cells.size());
#pragma omp parallel for
  for (Index i = 0; i < std::ssize(cells); ++i) store(cells[i], extremes.lossiest, i, medium);
  drop_if_uniform(medium.attenuation, 0);
  drop_if_uniform(medium.density, around.density);
  return medium;
}

}  // namespace recon
