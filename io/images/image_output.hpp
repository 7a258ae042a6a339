#pragma once

#include <functional>
#include <span>

#include "imaging/value_range.hpp"
#include "io/images/image_file.hpp"
#include "io/outputs/output_file.hpp"

namespace recon {

/// One result of a command.
struct ImageOutput {
  ImageName name;
  ImageLayout layout;
  /// A PNG cannot hold floats or signed integers, and gets 16 bits that span `range`. Otherwise
  /// they span `likely_range` if the values lie in it, or else the values' own range.
  std::optional<ValueRange> range;
  std::optional<ValueRange> likely_range;
};

/// Takes an image in consecutive parts.
class ImageWriter {
 public:
  /// `values` are of the layout's type, on any device.
  template <class T>
  void append(const Array<T>& values) {
    if (values.device().is_cpu())
      return append(std::as_bytes(std::span(values.data(), values.size())));
    fetched_.resize(values.bytes());
    values.download(
        {reinterpret_cast<T*>(fetched_.data()), static_cast<std::size_t>(values.size())});
    append(fetched_);
  }

 private:
  void append(std::span<const std::byte> bytes);

  ImageLayout layout_;
  std::optional<hdf5::Dataset> dataset_;
  Index written_ = 0;
  std::vector<std::byte> planes_;  ///< of a PNG
  std::vector<std::byte> fetched_;

  friend class ImageOutputs;
};

/// The results of a command, which appear whole or not at all. Several may share an HDF5 file, and
/// other datasets that recon wrote there earlier are kept.
class ImageOutputs {
 public:
  /// InputError when one cannot be written or would replace an input or another output.
  ImageOutputs(std::vector<ImageOutput> outputs, const std::vector<ImageName>& inputs);

  /// `fill` gets a writer for each output. Returns a line about each, which states any scaling.
  std::string write(const std::function<void(std::span<ImageWriter>)>& fill);

 private:
  void open_from(std::size_t first, const std::function<void(std::span<ImageWriter>)>& fill);
  void create_datasets(const hdf5::File& file, const std::filesystem::path& path);
  [[nodiscard]] bool keeps_other_datasets(const std::filesystem::path& path) const;

  std::vector<ImageOutput> outputs_;
  std::vector<OutputFile> files_;
  std::vector<ImageWriter> writers_;
  std::vector<std::string> scalings_;
};

}  // namespace recon
