// A slab is [line][real, imaginary][16 columns]. The forward transform leaves its lines in
// bit-reversed order and the inverse takes them so, which spares both a reordering.

#include "kernels/imaging/cpu/fourier_filter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>
#include <tuple>

#include "kernels/imaging/bodies.hpp"
#include "kernels/imaging/cpu/lanes.hpp"
#include "kernels/runtime/vectorize.hpp"

namespace recon::on_cpu {
namespace {

constexpr int slab = FourierFilter::slab;
constexpr int line = 2 * slab;
using Twiddles = const std::complex<float>*;

double transform_cost(int size, int taps, int extent) {
  return 1.0 * ceil_div(extent, size - taps + 1) * size * std::bit_width<unsigned>(size);
}

int transform_size(int taps, int extent) {
  const int size = std::bit_ceil<unsigned>(std::max(2 * taps, slab));
  return transform_cost(2 * size, taps, extent) < transform_cost(size, taps, extent) ? 2 * size
                                                                                     : size;
}

/// Calls butterfly(a, b, twiddle) for the pairs of lines that are `half` apart.
template <class Butterfly>
void butterflies(float* lines, int size, int half, Twiddles twiddles, const Butterfly& butterfly) {
  for (int k = 0; k < half; ++k) {
    const float c = twiddles[half + k].real();
    const float s = twiddles[half + k].imag();
    for (float* a = lines + k * line; a < lines + size * line; a += 2 * half * line) {
      float* const b = a + half * line;
#pragma omp simd
      for (int i = 0; i < slab; ++i) butterfly(a[i], a[slab + i], b[i], b[slab + i], c, s);
    }
  }
}

void forward(float* lines, int size, Twiddles twiddles) {
  for (int half = size / 2; half >= 1; half /= 2) {
    butterflies(lines, size, half, twiddles,
                [](float& ar, float& ai, float& br, float& bi, float c, float s) {
                  const float dr = ar - br;
                  const float di = ai - bi;
                  std::tie(ar, ai, br, bi) =
                      std::tuple(ar + br, ai + bi, dr * c - di * s, di * c + dr * s);
                });
  }
}

void inverse(float* lines, int size, Twiddles twiddles) {
  for (int half = 1; half < size; half *= 2) {
    butterflies(lines, size, half, twiddles,
                [](float& ar, float& ai, float& br, float& bi, float c, float s) {
                  const float tr = br * c + bi * s;
                  const float ti = bi * c - br * s;
                  std::tie(ar, ai, br, bi) = std::tuple(ar + tr, ai + ti, ar - tr, ai - ti);
                });
  }
}

/// Makes a slab of `size` lines into lines `first` … `first + 15` of slabs that have `length`.
void scatter_transposed(const float* lines, int size, int first, int length, float* slabs) {
  for (int y = 0; y < size; y += slab) {
    for (const int part : {0, slab}) {
      transpose_block(lines + y * line + part, line,
                      slabs + (y / slab * length + first) * line + part, line);
    }
  }
}

/// Multiplies by the conjugate, which correlates.
void multiply(float* lines, const float* by, int size) {
  for (int k = 0; k < size; ++k, lines += line, by += line) {
#pragma omp simd
    for (int i = 0; i < slab; ++i) {
      const float real = lines[i] * by[i] + lines[slab + i] * by[slab + i];
      lines[slab + i] = lines[slab + i] * by[i] - lines[i] * by[slab + i];
      lines[i] = real;
    }
  }
}

/// Copies up to 16 values, and zeros after them.
void copy_part(const float* from, int count, float* to) {
  if (count >= slab) return void(std::memcpy(to, from, slab * sizeof(float)));
  std::fill_n(to, slab, 0.0F);
  std::copy_n(from, count, to);
}

/// The largest magnitude, if all values are finite and every run of 8 down a column is zero or
/// reaches 1/1024 of it; else NaN. Magnitudes are compared as their bits.
float common_scale(const float* in, int pitch, int rows, int columns) {
  std::uint32_t highest = 0;
  std::uint32_t below_lowest = -1;
  for (int y = 0; y < rows; y += 8) {
    const float* const top = in + std::min(y, rows - 8) * pitch;
    for (int x = 0; x < columns; ++x) {
      std::uint32_t peak = 0;
      for (int j = 0; j < 8; ++j)
        peak = std::max(peak, std::bit_cast<std::uint32_t>(top[j * pitch + x]) & 0x7FFFFFFF);
      highest = std::max(highest, peak);
      below_lowest = std::min(below_lowest, peak - 1);
    }
  }
  const auto largest = std::bit_cast<float>(highest);
  return largest < 1e25F && largest <= 1024 * std::bit_cast<float>(below_lowest + 1) ? largest
                                                                                     : NAN;
}

bool are_whole(const float* in, Index pitch, int rows, int columns, float tolerance) {
  int others = 0;
  for (int y = 0; y < rows && others == 0; ++y, in += pitch) {
    for (int x = 0; x < columns; ++x)
      others += int(std::abs(in[x] - body::nearest_integer(in[x])) > tolerance);
  }
  return others == 0;
}

}  // namespace

bool FourierFilter::suits(std::span<const float> taps, int width, int rows, int columns) {
  const int height = taps.size() / width;
  if (height < 8 || taps.size() > 1 << 20) return false;
  const int across = transform_size(width, ceil_div(columns, 2));
  const int down = transform_size(height, rows);
  const double points = 1.0 * ceil_div(columns, 2 * (across - width + 1)) * across *
                        ceil_div(rows, down - height + 1) * down;
  constexpr double taps_per_butterfly = 24;  // measured
  return taps_per_butterfly * points * std::log2(across * down) <
         1.0 * taps.size() * rows * columns;
}

/// load(x, y, line) fills one line of the slab that starts at column x.
template <class Load>
void FourierFilter::transform_columns(const Load& load, float* work, float* transposed) const {
  for (int x = 0; x < across_; x += slab) {
    for (int y = 0; y < down_; ++y) load(x, y, work + y * line);
    forward(work, down_, twiddles_.data());
    scatter_transposed(work, down_, x, across_, transposed);
  }
}

FourierFilter::FourierFilter(std::span<const float> taps, int width, int rows, int columns)
    : width_(width),
      height_(taps.size() / width),
      across_(transform_size(width, ceil_div(columns, 2))),
      down_(transform_size(height_, rows)),
      twiddles_(std::max(across_, down_)),
      spectrum_(cpu, 2 * Index{across_} * down_) {
  for (unsigned at = 1; at < twiddles_.size(); ++at) {
    twiddles_[at] =
        std::polar(1.0, -std::numbers::pi * (at - std::bit_floor(at)) / std::bit_floor(at));
  }
  std::vector<float> work(down_ * line);
  const auto load = [&](int x, int y, float* to) {
    for (int i = 0; i < line; ++i) {
      to[i] = i < slab && x + i < width_ && y < height_
                  ? taps[y * width_ + x + i] / (across_ * down_)
                  : 0;
    }
  };
  vectorized([&](auto /*width*/) {
    transform_columns(load, work.data(), spectrum_.data());
    for (int y = 0; y < down_; y += slab)
      forward(spectrum_.data() + 2 * y * across_, across_, twiddles_.data());
  });
  if (!std::ranges::all_of(taps, [](float tap) { return tap == std::floor(tap); })) return;
  // Estimates the kernel's peak gain. The FFT errs by a few 2^-24 of the result, so integer results
  // below 2^20 round correctly.
  const double gain =
      std::abs(std::reduce(taps.begin(), taps.end(), 0.0)) +
      4 * std::sqrt(std::inner_product(taps.begin(), taps.end(), taps.begin(), 0.0));
  largest_exact_ = float(0x1p20 / gain);
}

bool FourierFilter::apply(const float* in, int pitch, int rows, int columns, float* scratch,
                          float* out, Index out_pitch) const {
  const int in_rows = rows + height_ - 1;
  const int in_columns = columns + width_ - 1;
  const int half = tile_columns() / 2;
  float* const transposed = scratch;
  float* const upright = transposed + spectrum_.size();
  float* const work = upright + spectrum_.size();
  const auto load = [&](int x, int y, float* to) {
    const int left = y < in_rows ? in_columns - x : 0;
    copy_part(in + y * pitch + x, left, to);
    copy_part(in + y * pitch + x + half, left - half, to + slab);
  };
  const auto store = [&](const float* from, int count, float* to) {
    if (count >= slab) return void(std::memcpy(to, from, slab * sizeof(float)));
    std::copy_n(from, count, to);
  };
  bool safe = false;
  vectorized([&](auto /*width*/) {
    const float scale = common_scale(in, pitch, in_rows, in_columns);
    const bool exact =
        largest_exact_ && (scale > 0x1p22F || are_whole(in, pitch, in_rows, in_columns, 0));
    if (std::isnan(scale) || (exact && scale > *largest_exact_)) return;
    transform_columns(load, work, transposed);
    for (int y = 0; y < down_; y += slab) {
      float* const lines = transposed + 2 * y * across_;
      forward(lines, across_, twiddles_.data());
      multiply(lines, spectrum_.data() + 2 * y * across_, across_);
      inverse(lines, across_, twiddles_.data());
      scatter_transposed(lines, round_up(half, slab), y, down_, upright);
    }
    for (int x = 0; x < half; x += slab) {
      float* const lines = upright + 2 * x * down_;
      inverse(lines, down_, twiddles_.data());
      for (int y = 0; y < rows; ++y) {
        store(lines + y * line, std::min(half, columns) - x, out + y * out_pitch + x);
        store(lines + y * line + slab, columns - half - x, out + y * out_pitch + half + x);
      }
    }
    safe = !exact || are_whole(out, out_pitch, rows, columns, 0.25F);
    for (int y = 0; exact && y < rows; ++y)
      std::transform(out + y * out_pitch, out + y * out_pitch + columns, out + y * out_pitch,
                     body::nearest_integer);
  });
  return safe;
}

}  // namespace recon::on_cpu
