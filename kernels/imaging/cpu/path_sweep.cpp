#include "kernels/imaging/cpu/path_sweep.hpp"

#include <algorithm>
#include <utility>

#include "kernels/imaging/cpu/lanes.hpp"
#include "kernels/runtime/vectorize.hpp"

namespace recon::on_cpu {
namespace {

constexpr int lanes = path_lanes;
constexpr int brightness = 3;  // its plane

Byte pair_counts(Byte bits) { return bits - (bits >> 1 & 0x55); }
Byte nibble_counts(Byte pairs) { return (pairs & 0x33) + (pairs >> 2 & 0x33); }

/// The population count of three bytes, using only operations that SSE2 has.
Byte count_bits(Byte a, Byte b, Byte c) {
  const Byte ones = nibble_counts(pair_counts(a ^ b ^ c));
  const Byte twos = nibble_counts(pair_counts((a & b) | (c & (a ^ b))));
  const Byte nibbles = ones + twos + twos;
  return (nibbles & 15) + (nibbles >> 4);
}

template <SumMode Keep>
void run(const Bundle bundle, const PathSweep sweep, const body::MatchJob job, Byte*& last,
         Byte*& next) {
  Byte own[description_planes][lanes], least[lanes], lowest[lanes], jump[lanes];
  std::fill_n(lowest, lanes, body::HIGHEST_PATH_COST);
  for (int k = 0; k < job.count; ++k) {
    for (int i = 0; i < lanes; ++i) lowest[i] = body::min(lowest[i], last[k * lanes + i]);
  }
  for (int taken = 0; taken < sweep.end - sweep.begin; ++taken, std::swap(last, next)) {
    const int step = sweep.backwards ? sweep.end - 1 - taken : sweep.begin + taken;
    const int step_before = std::clamp(step + (sweep.backwards ? 1 : -1), 0, bundle.length - 1);
    const Byte* const here = bundle.own.first + step * bundle.own.step;
    const Byte* const before = bundle.own.first + step_before * bundle.own.step;
    for (int i = 0; i < lanes; ++i) {
      UNROLL for (int p = 0; p < description_planes; ++p) own[p][i] =
          (here + p * bundle.own.plane)[i];
      jump[i] =
          body::jump_penalty(own[brightness][i], (before + brightness * bundle.own.plane)[i], job);
      least[i] = std::exchange(lowest[i], body::HIGHEST_PATH_COST);
    }
    const Byte* other = bundle.other.first + step * bundle.other.step;
    const Index plane = bundle.other.plane;
    const Byte* from = last;
    Byte* to = next;
    Byte* sum =
        Keep == SumMode::none ? to : sweep.sums + (step - sweep.begin) * sweep.depth * lanes;
    for (int k = 0; k < job.count;
         ++k, other += bundle.shift, from += lanes, to += lanes, sum += lanes) {
      // The way back runs against the order of memory.
      if (Keep == SumMode::add) __builtin_prefetch(sum - sweep.depth * lanes, 1, 2);
#pragma GCC ivdep
      for (Index i = 0; i < lanes; ++i) {
        const Byte bits = count_bits(own[0][i] ^ other[i], own[1][i] ^ other[plane + i],
                                     own[2][i] ^ other[2 * plane + i]);
        const Byte cost = body::pixel_cost(bits, own[brightness][i], other[brightness * plane + i]);
        const Byte path = body::extend_path(cost, from[i], from[i - lanes], from[i + lanes],
                                            least[i], job.step_penalty, jump[i]);
        to[i] = path;
        if (Keep != SumMode::none) sum[i] = Keep == SumMode::add ? sum[i] + path : path;
        lowest[i] = body::min(lowest[i], path);
      }
    }
  }
}

}  // namespace

// Each list of costs has a sentinel vector of HIGHEST_PATH_COST at both ends.
PathCosts::PathCosts(const body::MatchJob& job)
    : job_(job),
      memory_(cpu, (2 * job.count + 3) * lanes),
      last_(memory_.data() + lanes),
      next_(last_ + (job.count + 1) * lanes) {
  restart();
}

// Equal costs everywhere start a path.
void PathCosts::restart() { std::fill_n(memory_.data(), memory_.size(), body::HIGHEST_PATH_COST); }

void PathCosts::save(Byte* to) const { std::copy_n(last_, job_.count * lanes, to); }

void PathCosts::restore(const Byte* from) { std::copy_n(from, job_.count * lanes, last_); }

void PathCosts::advance(const Bundle& bundle, const PathSweep& sweep) {
  vectorized([&](auto /*width*/) {
    if (sweep.keep == SumMode::none) run<SumMode::none>(bundle, sweep, job_, last_, next_);
    if (sweep.keep == SumMode::write) run<SumMode::write>(bundle, sweep, job_, last_, next_);
    if (sweep.keep == SumMode::add) run<SumMode::add>(bundle, sweep, job_, last_, next_);
  });
}

}  // namespace recon::on_cpu
