#include "io/images/image_file.hpp"

#include <algorithm>
#include <limits>

#include "io/images/png.hpp"
#include "io/images/png_scaling.hpp"
#include "io/text/lower_case.hpp"

namespace recon {
namespace {

constexpr Index largest_side = Index{1} << 30;

bool names_png(const std::string& argument) {
  return lower_case(std::filesystem::path(argument).extension().string()) == ".png";
}

PixelType pixel_type_for(hdf5::NumberType stored) {
  for (const PixelType type : {PixelType::uint8, PixelType::uint16, PixelType::int16}) {
    if (stored == number_type_of(type)) return type;
  }
  return PixelType::float32;
}

}  // namespace

bool ImageName::is_one(const std::string& argument) {
  return argument.find(":/") != std::string::npos || names_png(argument);
}

ImageName::ImageName(const std::string& argument) : text(argument), file(argument) {
  if (const auto colon = argument.rfind(":/"); colon != std::string::npos) {
    file = argument.substr(0, colon);
    dataset = std::filesystem::path(argument.substr(colon + 1)).lexically_normal().string();
  }
  if (!is_one(argument) || dataset.ends_with('/')) {
    throw InputError("'{}' names no image: write picture.png or file.h5:/dataset", argument);
  }
}

FrameShape ImageLayout::rows() const {
  return {hdf5::product(shape) / shape.back(), 1, static_cast<int>(shape.back())};
}

FrameShape ImageLayout::frames() const {
  const Index height = shape.size() > 1 ? shape[shape.size() - 2] : 1;
  if (height * shape.back() > std::numeric_limits<int>::max()) {
    throw InputError("a frame of {}×{} is too large: save it as a stack of smaller ones",
                     shape.back(), height);
  }
  return {rows().frames / height, static_cast<int>(height), rows().columns};
}

hdf5::NumberType number_type_of(PixelType type) {
  return with_pixel_type(type, []<class T>(T) { return hdf5::number_type<T>; });
}

ImageReader::ImageReader(const std::string& argument) : name_(argument) {
  if (name_.is_png()) {
    load_png();
    return;
  }
  dataset_ = hdf5::File::open(name_.file).streamed_dataset(name_.dataset);
  layout_ = {dataset_->shape(), pixel_type_for(dataset_->type())};
  if (layout_.shape.empty() || hdf5::product(layout_.shape) == 0 ||
      layout_.shape.back() > largest_side) {
    throw InputError("{} has the shape {}, but an image needs rows of 1 to {} values",
                     dataset_->where(), hdf5::to_string(layout_.shape), largest_side);
  }
}

bool ImageReader::is_converted() const {
  return dataset_ && dataset_->type() != number_type_of(layout_.type);
}

void ImageReader::load_png() {
  const Picture picture = read_png(name_.file);
  layout_ = {{picture.height, picture.width},
             picture.bits == 8 ? PixelType::uint8 : PixelType::uint16};
  if (picture.channels > 1) layout_.shape.insert(layout_.shape.begin(), picture.channels);
  planes_.resize(picture.bytes.size());
  const Index pixels = layout_.frames().frame_size();
  with_pixel_type(layout_.type, [&]<class T>(T) {
    const auto* const from = reinterpret_cast<const T*>(picture.bytes.data());
    auto* const to = reinterpret_cast<T*>(planes_.data());
    for (int channel = 0; channel < picture.channels; ++channel) {
      for (Index i = 0; i < pixels; ++i)
        to[channel * pixels + i] = from[i * picture.channels + channel];
    }
  });
  const auto stated = picture.text.find(PngScaling::key);
  if (stated == picture.text.end()) return;
  // Another program may use the key for something else.
  if (const auto scaling = PngScaling::parse(stated->second)) apply(*scaling);
}

void ImageReader::apply(const PngScaling& scaling) {
  if (layout_.type != PixelType::uint16) {
    throw InputError("{} states a scaling of 16-bit samples, but has 8 bits; write it again",
                     name_.text);
  }
  const std::span samples(reinterpret_cast<const std::uint16_t*>(planes_.data()),
                          planes_.size() / 2);
  std::vector<std::byte> values(samples.size() * sizeof(float));
  std::ranges::transform(samples, reinterpret_cast<float*>(values.data()),
                         [&](int sample) { return scaling.value(sample); });
  planes_ = std::move(values);
  layout_.type = PixelType::float32;
}

void ImageReader::merge_channels() {
  if (dataset_ || layout_.shape.size() == 2) return;
  const Index pixels = layout_.frames().frame_size();
  const bool coloured = layout_.shape.front() >= 3;
  layout_.shape.erase(layout_.shape.begin());
  if (!coloured) return;
  std::vector<std::byte> grey(pixels * sizeof(float));
  with_pixel_type(std::exchange(layout_.type, PixelType::float32), [&]<class T>(T) {
    const auto* const from = reinterpret_cast<const T*>(planes_.data());
    auto* const to = reinterpret_cast<float*>(grey.data());
    for (Index i = 0; i < pixels; ++i)
      to[i] = (from[i] + from[pixels + i] + from[2 * pixels + i]) / 3.0F;
  });
  planes_ = std::move(grey);
}

Frames ImageReader::read(Device device, Index first, FrameShape shape) {
  const int bytes = pixel_bytes(layout_.type);
  if (dataset_) {
    dataset_->read_run(number_type_of(layout_.type),
                       resized(on_host_, cpu, shape.size() * bytes).data(), first, shape.size());
  }
  const std::span<const std::byte> host(dataset_ ? on_host_.data() : &planes_.at(first * bytes),
                                        shape.size() * bytes);
  if (device.is_cpu()) return {cpu, host.data(), layout_.type, shape};
  resized(on_device_, device, std::ssize(host)).upload(host);
  return {device, on_device_.data(), layout_.type, shape};
}

void require_same_shape(const ImageReader& a, const ImageReader& b) {
  const auto trimmed = [](hdf5::Shape shape) {
    while (shape.size() > 1 && shape.front() == 1) shape.erase(shape.begin());
    return shape;
  };
  if (trimmed(a.layout().shape) == trimmed(b.layout().shape)) return;
  throw InputError(
      "{} has the shape {} and {} has {}, as (channels or frames, rows, columns); "
      "give images of one shape",
      a.name().text, hdf5::to_string(a.layout().shape), b.name().text,
      hdf5::to_string(b.layout().shape));
}

}  // namespace recon
