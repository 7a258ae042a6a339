#include "kernels/imaging/cpu/tile_filter.hpp"

#include <algorithm>

#include "kernels/imaging/bodies.hpp"
#include "kernels/imaging/cpu/lanes.hpp"
#include "kernels/runtime/vectorize.hpp"

namespace recon::on_cpu {
namespace {

// The sums, the taps and one loaded vector fit the registers: 32 with AVX-512, otherwise 16.
constexpr int strip_length(int bytes) { return bytes == 64 ? 16 : 8; }
constexpr int longest_run(int bytes) { return bytes == 64 ? 8 : 6; }

}  // namespace

TileFilter::TileFilter(std::span<const float> taps, int width, int rows, int columns, int pitch)
    : pitch_(pitch),
      plan_(std::min(plan(false, taps, width, rows, columns),
                     plan(true, taps, width, rows, columns),
                     [](const StripPlan& a, const StripPlan& b) { return a.cycles < b.cycles; })) {}

TileFilter::StripPlan TileFilter::plan(bool downwards, std::span<const float> taps, int width,
                                       int rows, int columns) const {
  const int lanes = vector_bytes() / sizeof(float);
  const int length = strip_length(vector_bytes());
  const int height = taps.size() / width;
  StripPlan plan{downwards, {}, 0};
  // Splits `count` taps, which start at (x, y) and are (dx, dy) apart, into runs of like length.
  const auto add_runs = [&](int x, int y, int dx, int dy, int count) {
    for (int runs = ceil_div(count, longest_run(vector_bytes())); runs > 0; --runs) {
      Run& run = plan.runs.emplace_back(Run{y * pitch_ + x, count / runs});
      for (int k = 0; k < run.count; ++k, x += dx, y += dy) run.taps[k] = taps[y * width + x];
      count -= run.count;
      plan.cycles += std::max(length + run.count - 1, length * run.count / 2);
    }
  };
  if (downwards) {
    for (int x = 0; x < width; ++x) add_runs(x, 0, 0, 1, height);
    plan.cycles *= ceil_div(rows, length) * ceil_div(columns, lanes);
  } else {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < std::min(width, lanes); ++x)
        add_runs(x, y, lanes, 0, ceil_div(width - x, lanes));
    }
    plan.cycles *= rows * ceil_div(columns, lanes * length);
  }
  return plan;
}

template <int Bytes>
void TileFilter::apply_strip(const float* in, Index stride, float* out, Index out_stride) const {
  constexpr int length = strip_length(Bytes);
  typename Lanes<float, Bytes>::Register sums[length];
  UNROLL for (auto& sum : sums) sum = decltype(+sum){};
  for (const Run& run : plan_.runs) {
    const Lanes<const float, Bytes> window{in + run.offset, stride};
    [&]<int... Less>(std::integer_sequence<int, Less...>) {
      (void)((run.count == Less + 1 &&
              (body::accumulate_strip(sums, length, window, run.taps, Less + 1), true)) ||
             ...);
    }
    (std::make_integer_sequence<int, longest_run(Bytes)>{});
  }
  UNROLL for (int i = 0; i < length; ++i) Lanes<float, Bytes>{out, out_stride}[i] = sums[i];
}

template <int Bytes>
void TileFilter::apply_with(const float* in, int rows, int columns, float* out,
                            Index out_pitch) const {
  constexpr int lanes = Bytes / sizeof(float);
  constexpr int length = strip_length(Bytes);
  const bool down = plan_.downwards;
  const int strip_rows = down ? length : 1;
  const int strip_columns = down ? lanes : length * lanes;
  for (int y = 0; y < rows; y += strip_rows) {
    for (int x = 0; x < columns; x += strip_columns) {
      const bool whole = y + strip_rows <= rows && x + strip_columns <= columns;
      float* const corner = out + y * out_pitch + x;
      alignas(cache_line) float partial[length * lanes];
      apply_strip<Bytes>(in + y * pitch_ + x, down ? pitch_ : lanes, whole ? corner : partial,
                         whole && down ? out_pitch : lanes);
      for (int j = 0; !whole && j < std::min(strip_rows, rows - y); ++j) {
        std::copy_n(partial + j * lanes, std::min(strip_columns, columns - x),
                    corner + j * out_pitch);
      }
    }
  }
}

void TileFilter::apply(const float* in, int rows, int columns, float* out, Index out_pitch) const {
  vectorized([&](auto bytes) { apply_with<bytes>(in, rows, columns, out, out_pitch); });
}

}  // namespace recon::on_cpu
