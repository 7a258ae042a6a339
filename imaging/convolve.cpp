#include "imaging/convolve.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/imaging/cpu/cpu_imaging.hpp"
#include "kernels/imaging/dispatch.hpp"

namespace recon {
namespace {

void require_valid(const FilterKernel& kernel) {
  if (kernel.rows < 1 || kernel.columns < 1 ||
      std::ssize(kernel.taps) != Index{kernel.rows} * kernel.columns) {
    throw InputError("a kernel of {}×{} with {} taps is not a filled rectangle", kernel.columns,
                     kernel.rows, kernel.taps.size());
  }
  for (const double tap : kernel.taps) {
    if (!(std::abs(tap) <= std::numeric_limits<float>::max())) {
      throw InputError("the kernel holds {}, but its taps must be finite float32 numbers", tap);
    }
  }
}

int taps_before(std::optional<int> centre, int size, bool correlate) {
  const int chosen = centre.value_or(size / 2);
  if (chosen < 0 || chosen >= size) {
    throw InputError("the kernel's centre must be from 0 to {}, not {}", size - 1, chosen);
  }
  return correlate ? chosen : size - 1 - chosen;
}

/// Euclid's algorithm, which is exact in floating point.
double common_divisor(double a, double b) {
  return b == 0 ? a : common_divisor(b, std::fmod(a, b));
}

struct Factors {
  FilterKernel column;
  FilterKernel row;
};

/// Factors a separable (rank 1) kernel into a column and a row, to float precision. Integer taps
/// give integer factors up to a power of two, so exact results stay exact.
std::optional<Factors> factorise(const FilterKernel& kernel) {
  const auto pivot =
      std::ranges::max_element(kernel.taps, {}, [](double tap) { return std::abs(tap); });
  if (*pivot == 0) return std::nullopt;
  const int x = (pivot - kernel.taps.begin()) % kernel.columns;
  Factors factors{{kernel.rows, 1}, row_kernel({pivot - x, pivot - x + kernel.columns})};
  std::vector<double>& row = factors.row.taps;
  double divisor = 0;
  for (const double tap : row) divisor = common_divisor(std::abs(tap), divisor);
  divisor = std::ldexp(divisor, std::ilogb(*pivot) - std::ilogb(divisor));
  for (double& tap : row) tap /= divisor;

  for (auto taps = kernel.taps.begin(); taps != kernel.taps.end(); taps += kernel.columns) {
    const double factor = factors.column.taps.emplace_back(taps[x] / row[x]);
    for (int i = 0; i < kernel.columns; ++i) {
      if (std::abs(factor * row[i] - taps[i]) > 0x1p-22 * std::abs(taps[i])) return std::nullopt;
    }
  }
  return factors;
}

/// Whether two passes beat one. On a GPU the second goes through memory, so it must save more taps.
bool separating_pays(Device device, const FilterKernel& kernel) {
  const Index saved = std::ssize(kernel.taps) - kernel.rows - kernel.columns;
  return saved > (device.is_cpu() ? 20 : 64);
}

body::ConvolveJob job_for(const Frames& in, Border border, const auto& row, const auto& column) {
  return {in.shape.rows,
          in.shape.columns,
          static_cast<int>(in.type),
          static_cast<int>(border),
          row.width,
          column.height,
          row.left,
          column.above};
}

}  // namespace

Filter::Filter(Device device, const FilterKernel& kernel, const FilterOptions& options)
    : device_(device), border_(options.border) {
  require_valid(kernel);
  const int left = taps_before(options.centre_column, kernel.columns, options.correlate);
  const int above = taps_before(options.centre_row, kernel.rows, options.correlate);
  FilterKernel applied = kernel;
  if (!options.correlate) std::ranges::reverse(applied.taps);
  if (const auto factors = separating_pays(device, applied) ? factorise(applied) : std::nullopt) {
    add_pass(factors->column, 0, above);
    add_pass(factors->row, left, 0);
  } else {
    add_pass(applied, left, above);
  }
}

void Filter::add_pass(const FilterKernel& kernel, int left, int above) {
  Pass& pass = passes_.emplace_back(
      Pass{kernel.columns, kernel.rows, left, above, {kernel.taps.begin(), kernel.taps.end()}});
  if (device_.is_cpu()) return;
  const int pitch = ceil_div<int>(pass.width, body::STRIP_TAPS) * body::STRIP_TAPS;
  std::vector<float> padded(Index{pitch} * pass.height);
  for (int y = 0; y < pass.height; ++y) {
    std::copy_n(&pass.taps[y * pass.width], pass.width, &padded[y * pitch]);
  }
  pass.on_device = Array<float>(device_, padded);
}

void Filter::run(const Pass& pass, Frames in, float* out) const {
  if (pass.height == 1 && in.shape.frames * in.shape.rows < 1 << 30) {
    // Rows are independent, and one tall frame fills tiles better than many short ones.
    in.shape = {1, static_cast<int>(in.shape.frames * in.shape.rows), in.shape.columns};
  }
  const body::ConvolveJob job = job_for(in, border_, pass, pass);
  if (device_.is_cpu()) return on_cpu::convolve(in.data, in.shape.frames, job, pass.taps, out);

  const int size = pass.width;
  if (in.type == PixelType::float32 && pass.height == size &&
      (size == 3 || size == 5 || size == 7)) {
    body::SmallTaps taps{};
    for (int k = 0; k < size * size; ++k) taps.by_column[k] = pass.taps[k % size * size + k / size];
    return launch_groups(device_, fmt::format("convolve_{}", size),
                         count_tiles(in.shape, body::SMALL_ROWS, body::SMALL_THREADS),
                         body::SMALL_THREADS, in.data, out, job, taps);
  }
  launch_groups(device_, "convolve_tiles",
                count_tiles(in.shape, body::TILE_ROWS, body::TILE_COLUMNS), body::TILE_THREADS,
                in.data, pass.on_device.data(), out, job);
}

void convolve(const Frames& in, const Filter& filter, Array<float>& out) {
  require_room(in.device, in.shape.size(), filter.device_, in.shape);
  require_room(out.device(), out.size(), filter.device_, in.shape);
  if (in.shape.size() == 0) return;
  if (in.data == out.data()) throw InputError("convolution cannot overwrite its own input");
  const Filter::Pass& first = filter.passes_.front();
  const Filter::Pass& last = filter.passes_.back();
  if (!filter.is_separated()) return filter.run(first, in, out.data());
  if (in.device.is_cpu()) {
    return on_cpu::convolve_separable(in.data, in.shape.frames,
                                      job_for(in, filter.border_, last, first), last.taps,
                                      first.taps, out.data());
  }
  Array<float> halfway(in.device, in.shape.size());
  filter.run(first, in, halfway.data());
  filter.run(last, as_frames(halfway, in.shape), out.data());
}

}  // namespace recon
