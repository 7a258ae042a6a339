#include "imaging/blend.hpp"

#include <cmath>
#include <numeric>

#include "kernels/imaging/cpu/cpu_imaging.hpp"
#include "kernels/imaging/dispatch.hpp"

namespace recon {
namespace {

constexpr double largest_alpha = 1e6;

bool starts_on_a_chunk(const Frames& frames) {
  return frames.device.backend == Backend::opencl ||
         reinterpret_cast<std::uintptr_t>(frames.data) % body::BLEND_BYTES == 0;
}

void sum_runs(const Frames& in, std::span<const double> weights, bool overwrite,
              Array<float>& out) {
  const Index run = std::ssize(weights);
  if (run == 0 || in.shape.frames % run != 0) {
    throw InputError("{} weights do not fit {}: give one for each frame", run, to_string(in.shape));
  }
  const FrameShape shape{in.shape.frames / run, 1, static_cast<int>(in.shape.frame_size())};
  require_room(out.device(), out.size(), in.device, shape);
  body::SumJob job{
      .group_size = run * shape.columns, .type = static_cast<int>(in.type), .overwrite = overwrite};
  for (Index k = 0; k < run; ++k) {
    if (weights[k] != 0) {
      job.starts[job.terms] = k * shape.columns;
      job.weights[job.terms++] = weights[k];
    }
    if (job.terms < body::SUM_TERMS && k + 1 < run) continue;
    if (in.device.is_cpu()) {
      on_cpu::sum_frames(in.data, out.data(), shape, job);
    } else {
      launch_groups(in.device, "sum_frames", count_tiles(shape, 1, body::PIXEL_THREADS),
                    body::PIXEL_THREADS, body::LaunchShape{shape.size(), 1, shape.columns}, in.data,
                    out.data(), job);
    }
    job.terms = job.overwrite = 0;
  }
}

float display_gain(ValueRange range) {
  if (!(std::isfinite(range.high - range.low) && range.low < range.high)) {
    throw InputError("the range {} to {} is empty: give the lower value first", range.low,
                     range.high);
  }
  return 255 / (range.high - range.low);
}

}  // namespace

void blend(const Frames& a, const Frames& b, double alpha, const MutableFrames& out) {
  const Frames result{out.device, out.data, out.type, out.shape};
  for (const Frames& other : {b, result}) {
    require_alike(a, other);
    if (other.type != a.type) {
      throw InputError("the images differ in type: {} against {}", to_string(a.type),
                       to_string(other.type));
    }
  }
  if (!(std::abs(alpha) <= largest_alpha)) {
    throw InputError("alpha is {}: give a number, usually from 0 to 1", alpha);
  }
  const float rounded = alpha;
  const body::BlendJob job{
      rounded,
      static_cast<float>(alpha - rounded),
      static_cast<float>(1 - alpha),
      alpha < 0 || alpha > 1,
      static_cast<int>(a.type),
      starts_on_a_chunk(a) && starts_on_a_chunk(b) && starts_on_a_chunk(result),
      a.shape.size()};
  if (a.device.is_cpu()) return on_cpu::blend(a.data, b.data, out.data, job);
  const auto chunks = ceil_div<Index>(job.count * pixel_bytes(a.type), body::BLEND_BYTES);
  launch_groups(a.device, "blend_chunks", ceil_div<Index>(chunks, body::PIXEL_THREADS),
                body::PIXEL_THREADS, body::LaunchShape{chunks}, a.data, b.data, out.data, job);
}

std::vector<double> normalised_weights(std::span<const double> weights) {
  const double sum = std::reduce(weights.begin(), weights.end());
  if (sum == 0 || !std::isfinite(sum)) {
    throw InputError("the weights sum to {}, so they make no mean", sum);
  }
  std::vector<double> shares;
  for (const double weight : weights) shares.push_back(weight / sum);
  return shares;
}

void weighted_mean(const Frames& in, std::span<const double> weights, Array<float>& out) {
  sum_runs(in, normalised_weights(weights), true, out);
}

void add_weighted(const Frames& in, std::span<const double> weights, Array<float>& sum) {
  sum_runs(in, weights, false, sum);
}

void overlay(const Frames& base, const Frames& map, const OverlayOptions& options,
             Array<std::uint8_t>& out) {
  require_alike(base, map);
  require_room(out.device(), out.size(), base.device,
               {3 * base.shape.frames, base.shape.rows, base.shape.columns});
  if (!(options.opacity >= 0 && options.opacity <= 1)) {
    throw InputError("the opacity must be from 0 to 1, not {}", options.opacity);
  }
  body::OverlayJob job{static_cast<float>(options.base.low),
                       display_gain(options.base),
                       static_cast<float>(options.map.low),
                       display_gain(options.map),
                       static_cast<float>(options.opacity),
                       static_cast<int>(base.type),
                       static_cast<int>(map.type)};
  for (int level = 0; const Rgb& colour : colour_table(options.colours)) {
    job.colours[level++] = colour[0] | colour[1] << 8 | colour[2] << 16;
  }
  for_each_pixel(base.device, RECON_BODY(overlay_frames), base.shape, base.data, map.data,
                 out.data(), job);
}

}  // namespace recon
