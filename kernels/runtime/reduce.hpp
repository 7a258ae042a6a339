#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <type_traits>
#include <vector>

#include "kernels/runtime/array.hpp"
#include "kernels/runtime/launch.hpp"

namespace recon {

/// What a reduction's body returns for one index.
template <int Count>
using Terms = std::array<float, Count>;

template <class Body>
inline constexpr int term_count = std::tuple_size_v<std::invoke_result_t<const Body&, Index>>;

struct Add {
  template <class T>
  RECON_KERNEL T operator()(T a, T b) const {
    return a + b;
  }
};

/// The maximum of terms that are not negative. NaN propagates.
struct Largest {
  template <class T>
  RECON_KERNEL T operator()(T a, T b) const {
    return a > b || std::isnan(a) ? a : b;
  }
};

namespace cuda {
template <class Combine, class Body>
void reduce(int device, Index count, const Body& body, double* totals);
}  // namespace cuda

namespace detail {

template <class Combine, class Body>
std::array<double, term_count<Body>> reduce_range(Body body, Index first, Index last) {
  constexpr int terms = term_count<Body>;
  constexpr int lanes = 16;  // fixed, so that the order of sums does not depend on the processor
  float partial[terms][lanes] = {};
  const auto add = [&](Index i, int lane) {
    const Terms<terms> value = body(i);
    for (int t = 0; t < terms; ++t) partial[t][lane] = Combine{}(partial[t][lane], value[t]);
  };
  for (; first + lanes <= last; first += lanes) {
    RECON_INDEPENDENT
    for (int lane = 0; lane < lanes; ++lane) add(first + lane, lane);
  }
  for (int lane = 0; first + lane < last; ++lane) add(first + lane, lane);

  std::array<double, terms> totals{};
  for (int t = 0; t < terms; ++t) {
    for (const double value : partial[t]) totals[t] = Combine{}(totals[t], value);
  }
  return totals;
}

}  // namespace detail

/// Runs body(i) as for_each does and combines the Terms that it returns into `totals`, an address
/// on the device. The order is fixed, so the result is bitwise equal for any number of threads.
template <class Combine = Add, class Body>
void reduce(Device device, Index count, const Body& body, double* totals) {
  if constexpr (RECON_HAS_CUDA) {
    if (device.is_cuda()) return cuda::reduce<Combine>(device.index, count, body, totals);
  }
  constexpr int terms = term_count<Body>;
  constexpr Index grain = 4096;
  std::vector<std::array<double, terms>> pieces(ceil_div(count, grain));
#pragma omp parallel for schedule(guided) if (count > 4 * grain)
  for (Index piece = 0; piece < std::ssize(pieces); ++piece) {
    vectorized([&](auto /*width*/) {
      const Index first = piece * grain;
      pieces[piece] = detail::reduce_range<Combine>(body, first, std::min(count, first + grain));
    });
  }
  for (int t = 0; t < terms; ++t) {
    totals[t] = 0;
    for (const auto& piece : pieces) totals[t] = Combine{}(totals[t], piece[t]);
  }
}

/// A sum fetched to the host. It waits for the device, so keep it out of inner loops.
template <class Body>
std::vector<double> fetch_sum(Device device, Index count, const Body& body) {
  Array<double> totals(device, term_count<Body>);
  reduce(device, count, body, totals.data());
  return totals.to_host();
}

}  // namespace recon
