#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "kernels/runtime/array.hpp"

namespace recon {

enum class PixelType { uint8, uint16, int16, float32 };

template <class T>
constexpr PixelType pixel_type_of() {
  if constexpr (std::is_same_v<T, std::uint8_t>) return PixelType::uint8;
  if constexpr (std::is_same_v<T, std::uint16_t>) return PixelType::uint16;
  if constexpr (std::is_same_v<T, std::int16_t>) return PixelType::int16;
  if constexpr (std::is_same_v<T, float>) return PixelType::float32;
  throw Error("frames hold uint8, uint16, int16 or float");
}

/// Calls action(T{}) with the C++ type of a pixel.
template <class Action>
decltype(auto) with_pixel_type(PixelType type, const Action& action) {
  if (type == PixelType::uint8) return action(std::uint8_t{});
  if (type == PixelType::uint16) return action(std::uint16_t{});
  if (type == PixelType::int16) return action(std::int16_t{});
  return action(float{});
}

inline int pixel_bytes(PixelType type) {
  return with_pixel_type(type, [](auto pixel) -> int { return sizeof(pixel); });
}

/// Such as "uint16".
std::string to_string(PixelType type);

/// A stack of equal frames, stored frame by frame and row by row without gaps.
struct FrameShape {
  Index frames = 0;
  int rows = 0;
  int columns = 0;

  [[nodiscard]] Index frame_size() const { return Index{rows} * columns; }
  [[nodiscard]] Index size() const { return frames * frame_size(); }
  friend bool operator==(FrameShape, FrameShape) = default;
};

/// Such as "3 frames of 640×480", width first.
std::string to_string(FrameShape shape);

/// InputError unless an array of `size` values on `device` can hold `shape` for work on `wanted`.
void require_room(Device device, Index size, Device wanted, FrameShape shape);

/// Frames on a device, owned by someone else. `Memory` is void or const void.
template <class Memory>
struct FrameView {
  Device device;
  Memory* data = nullptr;
  PixelType type = PixelType::float32;
  FrameShape shape;
};

using Frames = FrameView<const void>;
using MutableFrames = FrameView<void>;

/// The start of `array`, which may be longer, seen as frames.
template <class T>
Frames as_frames(const Array<T>& array, FrameShape shape) {
  require_room(array.device(), array.size(), array.device(), shape);
  return {array.device(), array.data(), pixel_type_of<T>(), shape};
}

template <class T>
MutableFrames as_mutable_frames(Array<T>& array, FrameShape shape) {
  require_room(array.device(), array.size(), array.device(), shape);
  return {array.device(), array.data(), pixel_type_of<T>(), shape};
}

/// InputError unless the two have the same device and shape.
void require_alike(const Frames& a, const Frames& b);

}  // namespace recon
