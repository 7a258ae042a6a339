#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/hdf5.hpp"
#include "kernels/imaging/frames.hpp"

namespace recon {

struct PngScaling;

/// `picture.png` or `file.h5:/dataset`.
struct ImageName {
  /// InputError when the argument is neither.
  explicit ImageName(const std::string& argument);

  static bool is_one(const std::string& argument);
  [[nodiscard]] bool is_png() const { return dataset.empty(); }

  std::string text;
  std::filesystem::path file;
  std::string dataset;
};

/// The last two axes are rows and columns, and any before them a stack, as a PNG's channels are.
struct ImageLayout {
  hdf5::Shape shape;
  PixelType type = PixelType::float32;

  /// One axis alone is a row.
  [[nodiscard]] FrameShape frames() const;
  /// Each row as a frame: for work that may be cut anywhere between rows.
  [[nodiscard]] FrameShape rows() const;
};

/// Gives `array` exactly this many values, without keeping them.
template <class T>
Array<T>& resized(Array<T>& array, Device device, Index size) {
  if (array.size() != size || array.device() != device) array = Array<T>(device, size);
  return array;
}

hdf5::NumberType number_type_of(PixelType type);

/// Hands out an image in parts. A dataset stays in its file meanwhile.
class ImageReader {
 public:
  explicit ImageReader(const std::string& argument);

  [[nodiscard]] const ImageName& name() const { return name_; }
  [[nodiscard]] const ImageLayout& layout() const { return layout_; }
  /// Whether the file holds another type than the four of PixelType, and is read as float32.
  [[nodiscard]] bool is_converted() const;

  /// Makes a PNG one frame: the mean of its colours, without alpha.
  void merge_channels();

  /// The values from number `first` on, as frames on `device` that last until the next call.
  Frames read(Device device, Index first, FrameShape shape);

 private:
  void load_png();
  void apply(const PngScaling& scaling);

  ImageName name_;
  ImageLayout layout_;
  std::optional<hdf5::Dataset> dataset_;
  std::vector<std::byte> planes_;  ///< of a PNG
  Array<std::byte> on_host_;
  Array<std::byte> on_device_;
};

/// InputError unless the two have the same shape, but for leading axes of length 1.
void require_same_shape(const ImageReader& a, const ImageReader& b);

}  // namespace recon
