#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "kernels/imaging/frames.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/files.hpp"

/// Declares a suite that runs on the CPU and on every CUDA and OpenCL device.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define RECON_IMAGING_SUITE(Suite)                                                            \
  using Suite = ::testing::TestWithParam<recon::Device>;                                      \
  INSTANTIATE_TEST_SUITE_P(On, Suite, ::testing::ValuesIn(recon::testing::imaging_devices()), \
                           recon::testing::device_label)
// NOLINTEND(bugprone-macro-parentheses)

namespace recon::testing {

inline std::vector<Device> imaging_devices() {
  std::vector<Device> all = compute_devices();
  for (const Device device : devices(Backend::opencl)) all.push_back(device);
  return all;
}

inline constexpr PixelType pixel_types[]{PixelType::uint8, PixelType::uint16, PixelType::int16,
                                         PixelType::float32};

/// Frames on the host, in doubles, for oracles to work on.
struct Image {
  explicit Image(FrameShape frames, double value = 0)
      : shape(frames), values(frames.size(), value) {}

  double& operator()(Index frame, int y, int x) {
    return values[(frame * shape.rows + y) * shape.columns + x];
  }
  double operator()(Index frame, int y, int x) const {
    return values[(frame * shape.rows + y) * shape.columns + x];
  }

  /// Beyond the frame, the nearest pixel.
  [[nodiscard]] double clamped(Index frame, int y, int x) const {
    return (*this)(frame, std::clamp(y, 0, shape.rows - 1), std::clamp(x, 0, shape.columns - 1));
  }

  FrameShape shape;
  std::vector<double> values;
};

template <class Visit>
void each_pixel(FrameShape shape, const Visit& visit) {
  for (Index frame = 0; frame < shape.frames; ++frame) {
    for (int y = 0; y < shape.rows; ++y) {
      for (int x = 0; x < shape.columns; ++x) visit(frame, y, x);
    }
  }
}

inline int pick(std::mt19937& random, int low, int high) {
  return std::uniform_int_distribution(low, high)(random);
}

inline Image random_image(std::mt19937& random, FrameShape shape, int low, int high) {
  Image image(shape);
  for (double& value : image.values) value = pick(random, low, high);
  return image;
}

/// Of the whole numbers that tests put in each type.
inline std::pair<int, int> limits_of(PixelType type) {
  if (type == PixelType::uint8) return {0, 255};
  return type == PixelType::uint16 ? std::pair(0, 65535) : std::pair(-32768, 32767);
}

/// An image on a device, as pixels of one type.
class Uploaded {
 public:
  Uploaded(Device device, const Image& image, PixelType type = PixelType::float32)
      : bytes_(device, image.shape.size() * pixel_bytes(type)), type_(type), shape_(image.shape) {
    with_pixel_type(type, [&]<class T>(T) {
      const std::vector<T> pixels(image.values.begin(), image.values.end());
      bytes_.upload(std::as_bytes(std::span(pixels)));
    });
  }

  operator Frames() const { return {bytes_.device(), bytes_.data(), type_, shape_}; }
  operator MutableFrames() { return {bytes_.device(), bytes_.data(), type_, shape_}; }

  [[nodiscard]] std::vector<double> values() const {
    return with_pixel_type(type_, [&]<class T>(T) {
      std::vector<T> pixels(shape_.size());
      bytes_.download(std::as_writable_bytes(std::span(pixels)));
      return std::vector<double>(pixels.begin(), pixels.end());
    });
  }

 private:
  Array<std::byte> bytes_;
  PixelType type_;
  FrameShape shape_;
};

/// Floats that show any value which a kernel fails to write, or adds to.
inline Array<float> poisoned(Device device, Index size) {
  return {device, std::vector(size, std::numeric_limits<float>::quiet_NaN())};
}

/// NaN matches only NaN.
template <class A, class B>
::testing::AssertionResult all_near(const std::vector<A>& found, const std::vector<B>& wanted,
                                    double tolerance = 0) {
  if (found.size() != wanted.size()) return ::testing::AssertionFailure() << "the sizes differ";
  if (found.empty()) return ::testing::AssertionFailure() << "there are no values";
  for (std::size_t i = 0; i < found.size(); ++i) {
    const double a = found[i];
    const double b = wanted[i];
    if (std::isnan(a) != std::isnan(b) || std::abs(a - b) > tolerance) {
      return ::testing::AssertionFailure() << "value " << i << " is " << a << ", not " << b;
    }
  }
  return ::testing::AssertionSuccess();
}

}  // namespace recon::testing
