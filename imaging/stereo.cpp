#include "imaging/stereo.hpp"

#include <limits>

#include "imaging/stereo_features.hpp"
#include "kernels/imaging/cpu/cpu_imaging.hpp"
#include "kernels/imaging/dispatch.hpp"

namespace recon {
namespace {

/// Semi-global matching on a GPU takes frames together until their volumes reach this size.
constexpr Index volume_bytes = Index{1} << 29;

/// Leaves out disparities that no pixel can have.
body::MatchJob job_for(FrameShape shape, const StereoOptions& options) {
  const int first = std::max(options.min_disparity, 1 - shape.columns);
  const int last = std::min(options.max_disparity, shape.columns - 1);
  return {shape.rows,
          shape.columns,
          first,
          last - first + 1,
          1,
          options.subpixel,
          options.window_columns,
          options.window_rows,
          options.step_penalty,
          options.jump_penalty};
}

body::MatchJob from_the_right(body::MatchJob job) {
  job.side = -1;
  return job;
}

/// Uses `scratch` unless `in` already is floats.
Frames as_floats(const Frames& in, Array<float>& scratch) {
  if (in.type == PixelType::float32) return in;
  for_each_item(in.device, RECON_BODY(convert_to_float), scratch.size(), in.data, scratch.data(),
                static_cast<int>(in.type));
  return as_frames(scratch, in.shape);
}

void match_blocks(const StereoFeatures& features, FrameShape shape, const body::MatchJob& job,
                  on_cpu::DisparityPointers maps) {
  const auto& [left, right] = features.images;
  if (left.device().is_cpu()) {
    return on_cpu::match_blocks(left.data(), right.data(), shape.frames, features.highest, job,
                                maps);
  }
  const int size = job.window_columns == job.window_rows ? job.window_rows : 0;
  const char* kernel = size == 5    ? "match_blocks_5"
                       : size == 11 ? "match_blocks_11"
                                    : "match_blocks";
  const Index tiles =
      count_tiles(shape, body::MATCH_ROWS, body::match_tile_columns(job.window_columns));
  launch_groups(left.device(), kernel, tiles, body::MATCH_THREADS, left.data(), right.data(),
                maps.left, maps.confidence, job);
  if (maps.right == nullptr) return;
  launch_groups(left.device(), kernel, tiles, body::MATCH_THREADS, right.data(), left.data(),
                maps.right, nullptr, from_the_right(job));
}

Array<std::uint32_t> describe(const Array<std::uint16_t>& features, FrameShape shape) {
  Array<std::uint32_t> descriptions(features.device(), shape.size());
  for_each_pixel(features.device(), RECON_BODY(describe_pixels), shape, features.data(),
                 descriptions.data());
  return descriptions;
}

void match_semi_global(const StereoFeatures& features, FrameShape shape, const body::MatchJob& job,
                       on_cpu::DisparityPointers maps) {
  const Array<std::uint32_t> left = describe(features.images[0], shape);
  const Array<std::uint32_t> right = describe(features.images[1], shape);
  const Device device = left.device();
  if (device.is_cpu())
    return on_cpu::match_semi_global(left.data(), right.data(), shape.frames, job, maps);

  const int depth = ceil_div<int>(job.count, body::PATH_THREADS) * body::PATH_THREADS;
  const Index together =
      std::clamp<Index>(volume_bytes / (shape.frame_size() * depth), 1, shape.frames);
  body::Volumes volumes{0, together * shape.frame_size() * depth, depth};
  Array<std::uint8_t> sums(device, 2 * volumes.size);
  for (; volumes.first_frame < shape.frames; volumes.first_frame += together) {
    const FrameShape part{std::min(together, shape.frames - volumes.first_frame), shape.rows,
                          shape.columns};
    launch_groups(device, "follow_paths", part.frames * (shape.rows + shape.columns),
                  body::PATH_THREADS, left.data(), right.data(), sums.data(), job, volumes);
    const auto choose = [&](float* disparity, float* confidence, const body::MatchJob& view) {
      launch_groups(device, "choose_disparities", count_tiles(part, 1, body::CHOICE_THREADS),
                    body::CHOICE_THREADS, sums.data(), disparity, confidence, view, volumes);
    };
    choose(maps.left, maps.confidence, job);
    if (maps.right != nullptr) choose(maps.right, nullptr, from_the_right(job));
  }
}

/// Winner-takes-all disparities, before any check. The right map is unset unless it is needed.
StereoMaps match(const Frames& left, const Frames& right, const StereoOptions& options) {
  const auto new_map = [&] { return Array<float>(left.device, left.shape.size()); };
  StereoMaps maps{new_map(), new_map()};
  if (options.keep_confidence || options.least_confidence > 0) maps.confidence = new_map();
  const StereoFeatures features =
      stereo_features({as_floats(left, maps.left), as_floats(right, maps.right)},
                      left.type == right.type ? left.type : PixelType::float32, options);
  const auto method = options.method == StereoMethod::sad ? match_blocks : match_semi_global;
  method(features, left.shape, job_for(left.shape, options),
         {maps.left.data(), options.check || options.keep_right ? maps.right.data() : nullptr,
          maps.confidence.data()});
  return maps;
}

Array<float> checked(const Frames& image, int side, StereoMaps& raw, const StereoOptions& options) {
  const float* const own = (side > 0 ? raw.left : raw.right).data();
  const float* const other = options.check ? (side > 0 ? raw.right : raw.left).data() : own;
  const void* const values = image.type == PixelType::float32 ? image.data : own;
  const body::CheckJob job{
      side, options.check ? options.tolerance : std::numeric_limits<float>::infinity(),
      options.least_confidence};
  Array<float> map(image.device, image.shape.size());
  for_each_pixel(image.device, RECON_BODY(check_matches), image.shape,
                 static_cast<const float*>(values), own, other,
                 side > 0 ? raw.confidence.data() : nullptr, map.data(), job);
  return map;
}

void fill_and_smooth(Array<float>& map, Array<float>& scratch, FrameShape shape,
                     const StereoOptions& options) {
  if (options.fill) {
    const float nearest_zero = std::clamp(0, options.min_disparity, options.max_disparity);
    for_each_pixel(map.device(), RECON_BODY(fill_gaps), shape, map.data(), scratch.data(),
                   nearest_zero);
    map.swap(scratch);
  }
  if (options.median) {
    for_each_pixel(map.device(), RECON_BODY(median_filter), shape, map.data(), scratch.data());
    map.swap(scratch);
  }
}

void require_valid_method(const StereoOptions& options, int disparities) {
  if (options.method == StereoMethod::sad) {
    for (const int side : {options.window_columns, options.window_rows}) {
      if (side < 1 || side > body::WIDEST_WINDOW || side % 2 == 0) {
        throw InputError("the window is {}×{}, but its sides must be odd, from 1 to {}",
                         options.window_columns, options.window_rows, +body::WIDEST_WINDOW);
      }
    }
  } else if (options.step_penalty < 0 || options.step_penalty > options.jump_penalty ||
             options.jump_penalty > body::HIGHEST_PENALTY) {
    throw InputError("the penalties are {}:{}, but need 0 ≤ step ≤ jump ≤ {}", options.step_penalty,
                     options.jump_penalty, +body::HIGHEST_PENALTY);
  } else if (disparities > body::MOST_PATH_DISPARITIES) {
    throw InputError(
        "semi-global matching takes up to {} disparities, not {}: narrow the range or use sad",
        +body::MOST_PATH_DISPARITIES, disparities);
  }
}

}  // namespace

void require_valid(const StereoOptions& options, int columns) {
  if (options.min_disparity > options.max_disparity) {
    throw InputError("the range of disparities {}:{} is empty: give the lower one first",
                     options.min_disparity, options.max_disparity);
  }
  if (options.min_disparity >= columns || options.max_disparity <= -columns) {
    throw InputError("no disparity in {}:{} fits an image {} pixels wide", options.min_disparity,
                     options.max_disparity, columns);
  }
  require_valid_method(options, job_for({1, 1, columns}, options).count);
  if (!(options.tolerance >= 0)) throw InputError("the tolerance must be 0 or more pixels");
  if (!(options.least_confidence >= 0 && options.least_confidence <= 1)) {
    throw InputError("the least confidence must be from 0 to 1");
  }
}

StereoMaps match_stereo(const Frames& left, const Frames& right, const StereoOptions& options) {
  require_alike(left, right);
  if (left.shape.size() == 0) return {};
  require_valid(options, left.shape.columns);
  if (left.shape.size() > std::numeric_limits<std::uint32_t>::max()) {
    throw InputError("{} are too many pixels for one call: match fewer frames at a time",
                     to_string(left.shape));
  }
  StereoMaps raw = match(left, right, options);
  StereoMaps maps{checked(left, 1, raw, options)};
  if (options.keep_right) {
    maps.right = checked(right, -1, raw, options);
    fill_and_smooth(maps.right, raw.right, left.shape, options);
  }
  fill_and_smooth(maps.left, raw.left, left.shape, options);
  if (options.keep_confidence) maps.confidence = std::move(raw.confidence);
  return maps;
}

}  // namespace recon
