#include "imaging/stereo_features.hpp"

#include "kernels/imaging/dispatch.hpp"

namespace recon {
namespace {

struct FeatureRange {
  int feature;
  int lowest;
  int highest;
};

FeatureRange feature_range(PixelType source, const StereoOptions& options) {
  if (options.prefilter == Prefilter::rows) return {body::FEATURE_ROWS, -32767, 32767};
  if (options.method == StereoMethod::sgm) return {body::FEATURE_STANDARD, -32767, 32767};
  if (options.prefilter == Prefilter::gradient) {
    return {body::FEATURE_GRADIENT, -body::GRADIENT_CAP, body::GRADIENT_CAP};
  }
  if (source == PixelType::float32) return {body::FEATURE_RANGE, 0, 65535};
  return {body::FEATURE_INTEGER, 0, source == PixelType::uint8 ? 255 : 65535};
}

const float* floats(const Frames& frames) { return static_cast<const float*>(frames.data); }

/// One scale for each `rows_per_scale` rows of the left image, then of the right.
Array<body::FeatureScale> find_scales(const std::array<Frames, 2>& images, int rows_per_scale,
                                      int feature) {
  const Device device = images[0].device;
  const FrameShape shape = images[0].shape;
  const Index rows = shape.frames * shape.rows;
  const Index scale_count = 2 * rows / rows_per_scale;

  Array<body::PixelMoments> parts(device, 2 * rows * body::ROW_PARTS);
  const FrameShape calls{shape.frames, shape.rows, device.is_cpu() ? 1 : body::ROW_PARTS};
  for (const int view : {0, 1}) {
    for_each_pixel(device, RECON_BODY(measure_rows), calls, floats(images[view]), parts.data(),
                   view * parts.size() / 2, shape.columns);
  }
  while (parts.size() > scale_count) {
    const Index length = parts.size() / scale_count;
    decltype(parts) fewer(device, scale_count * ceil_div<Index>(length, body::MERGED_AT_ONCE));
    for_each_item(device, RECON_BODY(merge_parts), fewer.size(), parts.data(), fewer.data(),
                  length);
    parts = std::move(fewer);
  }
  Array<body::FeatureScale> scales(device, scale_count);
  for_each_item(device, RECON_BODY(choose_scales), scale_count, parts.data(), scales.data(),
                scale_count / 2, feature);
  return scales;
}

}  // namespace

StereoFeatures stereo_features(const std::array<Frames, 2>& images, PixelType source,
                               const StereoOptions& options) {
  const FeatureRange range = feature_range(source, options);
  const int rows_per_scale = range.feature == body::FEATURE_ROWS ? 1 : images[0].shape.rows;
  const Array<body::FeatureScale> scales = find_scales(images, rows_per_scale, range.feature);
  StereoFeatures features{.highest = range.highest - range.lowest};
  for (const int view : {0, 1}) {
    const Frames& image = images[view];
    features.images[view] = Array<std::uint16_t>(image.device, image.shape.size());
    const body::FeatureJob job{view * scales.size() / 2, rows_per_scale,
                               range.feature == body::FEATURE_GRADIENT,
                               static_cast<float>(range.lowest), static_cast<float>(range.highest)};
    for_each_pixel(image.device, RECON_BODY(make_features), image.shape, floats(image),
                   scales.data(), features.images[view].data(), job);
  }
  return features;
}

}  // namespace recon
