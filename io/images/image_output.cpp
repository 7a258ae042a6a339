#include "io/images/image_output.hpp"

#include <algorithm>
#include <cmath>

#include "io/images/png.hpp"
#include "io/images/png_scaling.hpp"
#include "io/outputs/file_kinds.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

/// Marks the datasets that these commands wrote.
constexpr const char* kind_attribute = "kind";

bool same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(a), ignored) ==
         fs::weakly_canonical(fs::absolute(b), ignored);
}

/// Equal, or one inside the other as if that were a group.
bool overlap(const std::string& a, const std::string& b) {
  return (a + '/').starts_with(b + '/') || (b + '/').starts_with(a + '/');
}

void require_apart(const ImageName& output, const ImageName& other) {
  if (same_file(output.file, other.file) && overlap(output.dataset, other.dataset)) {
    throw InputError("{}: this run already reads or writes that; choose another output",
                     output.text);
  }
}

/// An image may be added to a scan, a result or a matrix, but replace none of their own datasets.
void require_no_data_at(const ImageName& output) {
  if (!fs::exists(output.file) || !has_fixed_layout(output.file)) return;
  const hdf5::File file = hdf5::File::open(output.file);
  if (file.has(output.dataset) &&
      file.object(output.dataset).text_attribute(kind_attribute) != "image") {
    throw InputError("{} is part of a scan, a result or a matrix; choose another dataset",
                     output.text);
  }
}

ValueRange range_for(const Frames& values, const ImageOutput& output) {
  if (output.range) return *output.range;
  const ValueRange own = widened(no_values, values);
  if (const auto likely = output.likely_range) {
    const double rounding = 1e-5 * (likely->high - likely->low);
    if (own.low >= likely->low - rounding && own.high <= likely->high + rounding) return *likely;
  }
  return drawable(own);
}

template <class Sample, class T, class Convert>
void interleave(std::span<const T> planes, Picture& picture, const Convert& convert) {
  picture.bits = 8 * sizeof(Sample);
  picture.bytes.resize(planes.size() * sizeof(Sample));
  auto* const samples = reinterpret_cast<Sample*>(picture.bytes.data());
  const Index pixels = Index{picture.width} * picture.height;
  for (int channel = 0; channel < picture.channels; ++channel) {
    for (Index i = 0; i < pixels; ++i)
      samples[i * picture.channels + channel] = convert(planes[channel * pixels + i]);
  }
}

template <class T>
Picture picture_of(std::span<const T> planes, const ImageOutput& output) {
  const FrameShape shape = output.layout.frames();
  Picture picture{shape.columns, shape.rows, static_cast<int>(shape.frames)};
  if constexpr (std::is_unsigned_v<T>) {
    interleave<T>(planes, picture, std::identity());
  } else {
    const ValueRange range = range_for({cpu, planes.data(), output.layout.type, shape}, output);
    const int lowest = std::ranges::any_of(planes, [](T value) { return std::isnan(value); });
    const double step = (range.high - range.low) / (65535 - lowest);
    const double offset = range.low - lowest * step;
    interleave<std::uint16_t>(planes, picture, [&](double value) {
      return std::isnan(value)
                 ? 0
                 : std::lrint(std::clamp<double>((value - offset) / step, lowest, 65535));
    });
    picture.text[PngScaling::key] = PngScaling{offset, step, lowest == 1}.text();
  }
  return picture;
}

}  // namespace

void ImageWriter::append(std::span<const std::byte> bytes) {
  if (!dataset_) {
    planes_.insert(planes_.end(), bytes.begin(), bytes.end());
    return;
  }
  const Index count = std::ssize(bytes) / pixel_bytes(layout_.type);
  dataset_->write_run(number_type_of(layout_.type), bytes.data(), written_, count);
  written_ += count;
}

ImageOutputs::ImageOutputs(std::vector<ImageOutput> outputs, const std::vector<ImageName>& inputs)
    : outputs_(std::move(outputs)), writers_(outputs_.size()), scalings_(outputs_.size()) {
  std::vector<ImageName> taken = inputs;
  for (const ImageOutput& output : outputs_) {
    for (const ImageName& other : taken) require_apart(output.name, other);
    taken.push_back(output.name);
    if (output.name.is_png() && output.layout.frames().frames > 4) {
      throw InputError(
          "{}: a PNG has at most 4 channels and cannot hold {}; write to file.h5:/dataset",
          output.name.text, to_string(output.layout.frames()));
    }
    const OutputFile file(output.name.file);
    files_.push_back(file.of_kind(output.name.is_png() ? png_image_kind : any_hdf5_kind));
    if (!output.name.is_png()) require_no_data_at(output.name);
  }
}

bool ImageOutputs::keeps_other_datasets(const fs::path& path) const {
  if (!hdf5::written_by_recon(path)) return false;
  std::vector<std::string> others = hdf5::File::open(path).dataset_names();
  for (const ImageOutput& output : outputs_) {
    if (!same_file(output.name.file, path)) continue;
    std::erase(others, output.name.dataset);
    for (const std::string& other : others) {
      if (!overlap(other, output.name.dataset)) continue;
      throw InputError("{}: {} is in the way; choose another dataset", output.name.text, other);
    }
  }
  return !others.empty();
}

void ImageOutputs::create_datasets(const hdf5::File& file, const fs::path& path) {
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    const auto& [name, layout, range, likely_range] = outputs_[k];
    if (!same_file(name.file, path)) continue;
    if (file.has(name.dataset)) file.remove(name.dataset);
    writers_[k].layout_ = layout;
    writers_[k].dataset_ =
        file.create_dataset(name.dataset, number_type_of(layout.type), layout.shape);
    writers_[k].dataset_->set_attribute(kind_attribute, "image");
  }
}

// The files nest, so that all are still hidden while `fill` runs.
void ImageOutputs::open_from(std::size_t first,
                             const std::function<void(std::span<ImageWriter>)>& fill) {
  if (first == outputs_.size()) return fill(writers_);
  if (writers_[first].dataset_) return open_from(first + 1, fill);
  const ImageOutput& output = outputs_[first];
  const fs::path& path = output.name.file;
  if (output.name.is_png()) {
    open_from(first + 1, fill);
    Picture picture = with_pixel_type(output.layout.type, [&]<class T>(T) {
      const std::vector<std::byte>& planes = writers_[first].planes_;
      return picture_of(
          std::span(reinterpret_cast<const T*>(planes.data()), planes.size() / sizeof(T)), output);
    });
    picture.text[png_kind_key] = "image";
    files_[first].write_bytes(encode_png(picture));
    scalings_[first] = picture.text[PngScaling::key];
    return;
  }
  const bool extend = keeps_other_datasets(path);
  files_[first].write([&](const fs::path& partial) {
    if (extend) fs::copy_file(path, partial);
    hdf5::File file =
        extend ? hdf5::File::update(partial, path) : hdf5::File::create(partial, path);
    create_datasets(file, path);
    open_from(first + 1, fill);
    for (ImageWriter& writer : writers_) writer.dataset_.reset();
    file.close();
  });
}

std::string ImageOutputs::write(const std::function<void(std::span<ImageWriter>)>& fill) {
  open_from(0, fill);
  std::string lines;
  for (std::size_t k = 0; k < outputs_.size(); ++k) {
    const ImageLayout& layout = outputs_[k].layout;
    lines += fmt::format("{}: {} {}\n", outputs_[k].name.text, hdf5::to_string(layout.shape),
                         scalings_[k].empty() ? to_string(layout.type) : "uint16, " + scalings_[k]);
  }
  return lines;
}

}  // namespace recon
