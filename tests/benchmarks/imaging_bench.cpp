// imaging_bench DEVICE FRAMES [PART OF A NAME]: times the imaging module on frames of 1920×1080
// that are already on the device. imaging_bench.py runs it beside OpenCV and NPP.

#include <random>

#include "imaging/blend.hpp"
#include "imaging/convolve.hpp"
#include "imaging/stereo.hpp"
#include "tests/benchmarks/imaging_timer.hpp"

namespace recon {
namespace {

FilterKernel random_kernel(int columns, int rows) {
  std::mt19937 random(2);
  FilterKernel kernel{rows, columns, std::vector<double>(rows * columns)};
  for (double& tap : kernel.taps) tap = std::uniform_real_distribution(0.0, 1.0)(random);
  return kernel;
}

void time_filters(const ImagingTimer& time, FrameShape shape) {
  const Array<float> floats = noise<float>(time.device, shape.size());
  const Array<std::uint8_t> bytes = noise<std::uint8_t>(time.device, shape.size());
  const Array<std::int16_t> shorts = noise<std::int16_t>(time.device, shape.size());
  Array<float> out(time.device, shape.size());
  const auto time_filter = [&](const std::string& name, const Frames& in,
                               const FilterKernel& kernel) {
    const Filter filter(time.device, kernel, {Border::replicate});
    time(name, [&] { convolve(in, filter, out); });
  };
  time("copy", [&] { out.assign(floats); });
  for (const int size : {3, 5, 7, 9, 15, 31, 63}) {
    time_filter(fmt::format("filter {}", size), as_frames(floats, shape),
                random_kernel(size, size));
  }
  for (const int size : {3, 7}) {
    time_filter(fmt::format("filter {} uint8", size), as_frames(bytes, shape),
                random_kernel(size, size));
  }
  for (const int size : {3, 5, 7, 15, 31, 63}) {
    const double sigma = (size - 1) / 8.0;
    time_filter(fmt::format("separable {}", size), as_frames(floats, shape),
                gaussian_kernel(sigma, sigma));
  }
  for (const int size : {31, 101, 301}) {
    time_filter(fmt::format("fir {} int16", size), as_frames(shorts, {shape.frames, 691, 3000}),
                random_kernel(size, 1));
  }
  const std::vector<double> weights(shape.frames, 1);
  time("mean int16", [&] { weighted_mean(as_frames(shorts, shape), weights, out); });
}

template <class T>
void time_blend(const ImagingTimer& time, FrameShape shape) {
  const Array<T> a = noise<T>(time.device, shape.size());
  const Array<T> b = a.clone();
  Array<T> out(time.device, shape.size());
  time("blend " + to_string(pixel_type_of<T>()), [&] {
    blend(as_frames(a, shape), as_frames(b, shape), 0.3, as_mutable_frames(out, shape));
  });
}

void time_stereo(const ImagingTimer& time, FrameShape shape) {
  const Array<std::uint8_t> left = noise<std::uint8_t>(time.device, shape.size());
  const Array<std::uint8_t> right = noise<std::uint8_t>(time.device, shape.size(), 7);
  const auto time_match = [&](const std::string& name, const StereoOptions& options) {
    time(name, [&] { match_stereo(as_frames(left, shape), as_frames(right, shape), options); });
  };
  for (const auto& [low, high] : {std::pair(0, 15), std::pair(0, 63), std::pair(-100, 100)}) {
    const int count = high - low + 1;
    time_match(fmt::format("sad 5 {}", count),
               {low, high, StereoMethod::sad, Prefilter::gradient, 5, 5});
    time_match(fmt::format("sad 11 {}", count), {low, high});
    time_match(fmt::format("sgm {}", count), {low, high, StereoMethod::sgm});
  }
  time_match("sad 21 201", {-100, 100, StereoMethod::sad, Prefilter::gradient, 21, 21});
  StereoOptions one_view{-100, 100, StereoMethod::sad, Prefilter::gradient, 5, 5};
  one_view.check = false;
  time_match("sad 5 201 one view", one_view);
  one_view.keep_confidence = true;
  time_match("sad 5 201 confidence", one_view);
  time_match("sad 41x3 41 rows", {-20, 20, StereoMethod::sad, Prefilter::rows, 41, 3});
}

}  // namespace
}  // namespace recon

int main(int argc, char** argv) try {
  using namespace recon;
  if (argc < 3) throw InputError("usage: imaging_bench DEVICE FRAMES [PART OF A NAME]");
  const ImagingTimer time{choose_device(argv[1], 0), argc > 3 ? argv[3] : ""};
  const FrameShape shape{std::stoi(argv[2]), 1080, 1920};
  time_filters(time, shape);
  time_blend<float>(time, shape);
  time_blend<std::int16_t>(time, shape);
  time_blend<std::uint8_t>(time, shape);
  time_stereo(time, {1, shape.rows, shape.columns});
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
