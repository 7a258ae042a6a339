#pragma once

#include <algorithm>
#include <string_view>
#include <type_traits>

#include "kernels/imaging/bodies.hpp"
#include "kernels/imaging/frames.hpp"
#include "kernels/imaging/gpu.hpp"
#include "kernels/runtime/vectorize.hpp"

/// A body that every device runs: its function for the CPU, and its name for a GPU.
#define RECON_BODY(name) \
  recon::Body<recon::body::name> { #name }

namespace recon {

template <auto Function>
struct Body {
  std::string_view name;
};

/// Runs a kernel of kernels/imaging/*.h on CUDA or OpenCL. Arguments need their exact types.
template <class... Args>
void launch_groups(Device device, std::string_view kernel, Index groups, int threads,
                   const Args&... args) {
  if (groups == 0) return;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): a pointer is passed by value too
  const std::initializer_list<gpu::Argument> arguments{{&args, sizeof(Args)}...};
  gpu::launch(device, {kernel, groups, threads, arguments});
}

inline Index count_tiles(FrameShape shape, int tile_rows, int tile_columns) {
  return shape.frames * ceil_div(shape.rows, tile_rows) * ceil_div(shape.columns, tile_columns);
}

namespace detail {

/// Converts the arguments to the parameters of the body, whose CPU build is at hand.
template <class... Parameters>
void launch_body(void (* /*body*/)(body::Where, Parameters...), Device device,
                 std::string_view name, Index groups, body::LaunchShape extent,
                 std::type_identity_t<Parameters>... args) {
  launch_groups(device, name, groups, body::PIXEL_THREADS, extent, args...);
}

template <auto Function, class... Args>
void run_items(Index first, Index end, Args... args) {
#pragma GCC ivdep
  for (Index i = first; i < end; ++i) Function({.index = i, .valid = true}, args...);
}

/// Only the middle of the row is vectorised, since there its neighbours need no clamping.
template <auto Function, class... Args>
void run_row(FrameShape shape, Index row, Args... args) {
  const int y = row % shape.rows;
  const auto run = [&](int x, bool inner) {
    Function({row * shape.columns + x, row, x, y, shape.rows, shape.columns, inner, true}, args...);
  };
  const int begin = std::min<int>(body::SITE_REACH, shape.columns);
  const int end = std::max(begin, shape.columns - body::SITE_REACH);
#pragma GCC ivdep
  for (int x = begin; x < end; ++x) run(x, true);
  for (int x = 0; x < shape.columns; x = x + 1 == begin ? end : x + 1) run(x, false);
}

}  // namespace detail

/// Runs a body that calls locate_item, `count` times.
template <auto Function, class... Args>
void for_each_item(Device device, Body<Function> body, Index count, Args... args) {
  if (!device.is_cpu()) {
    const Index groups = ceil_div<Index>(count, body::PIXEL_THREADS);
    return detail::launch_body(decltype(Function){}, device, body.name, groups, {count}, args...);
  }
  constexpr Index grain = 512;
#pragma omp parallel for if (count > 2 * grain)
  for (Index first = 0; first < count; first += grain) {
    vectorized([&](auto /*width*/) {
      detail::run_items<Function>(first, std::min(count, first + grain), args...);
    });
  }
}

/// Runs a body that calls locate_pixel, for each pixel of `shape`.
template <auto Function, class... Args>
void for_each_pixel(Device device, Body<Function> body, FrameShape shape, Args... args) {
  if (!device.is_cpu()) {
    return detail::launch_body(decltype(Function){}, device, body.name,
                               count_tiles(shape, 1, body::PIXEL_THREADS),
                               {shape.size(), shape.rows, shape.columns}, args...);
  }
  const Index rows = shape.frames * shape.rows;
#pragma omp parallel for if (rows > 256 || shape.size() > 1 << 16)
  for (Index row = 0; row < rows; ++row) {
    vectorized([&](auto /*width*/) { detail::run_row<Function>(shape, row, args...); });
  }
}

}  // namespace recon
