#include "io/arrays/array_file.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <fstream>

#include "io/arrays/mat5.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

class DatasetArray final : public StoredArray {
 public:
  DatasetArray(const hdf5::Dataset& dataset, bool from_matlab)
      : StoredArray({dataset.where(), shape_of(dataset), dataset.type(), from_matlab}),
        dataset_(dataset) {}

  void read(NumberType to_type, void* values, const Slab& slab) const override {
    dataset_.read(to_type, values, product(slab.count), slab);
  }

  [[nodiscard]] const hdf5::Dataset* dataset() const override { return &dataset_; }

 private:
  /// MATLAB stores an empty array as the list of its lengths.
  static Shape shape_of(const hdf5::Dataset& dataset) {
    return dataset.number_attribute("MATLAB_empty") == 1 ? Shape{0} : dataset.shape();
  }

  hdf5::Dataset dataset_;
};

class Hdf5Arrays final : public ArrayFile {
 public:
  explicit Hdf5Arrays(hdf5::File file) : file_(std::move(file)) {}

  [[nodiscard]] SharedArray find(const std::string& name) const override {
    if (!file_.has(name)) return nullptr;
    return dataset_array(file_.streamed_dataset(name), false);
  }

  [[nodiscard]] std::vector<std::string> names() const override { return file_.dataset_names(); }

 private:
  hdf5::File file_;
};

}  // namespace

SharedArray dataset_array(const hdf5::Dataset& dataset, bool from_matlab) {
  return std::make_shared<DatasetArray>(dataset, from_matlab);
}

void refuse_matlab_object(const std::string& where) {
  throw InputError(
      "{} is a MATLAB object, such as a table, which only MATLAB can read; save plain numbers, as "
      "table2array(T) gives them",
      where);
}

ArrayFormat array_format(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw InputError("{}: {}; check the path", path.string(), error.message());
  if (fs::is_directory(status)) return ArrayFormat::none;
  if (!fs::is_regular_file(status)) {
    throw InputError("{} is a pipe or a device; save it as a file", path.string());
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError("{}: {}; check the path", path.string(), std::strerror(errno));
  std::array<char, 128> header{};
  file.read(header.data(), header.size());
  const std::string_view version(&header[124], 4);
  using namespace std::string_view_literals;
  if (version == "\0\1IM"sv || version == "\1\0MI"sv) return ArrayFormat::mat5;
  if (version == "\0\2IM"sv || version == "\2\0MI"sv) return ArrayFormat::mat73;
  return hdf5::has_signature(path) ? ArrayFormat::hdf5 : ArrayFormat::none;
}

std::shared_ptr<const ArrayFile> arrays_in(const hdf5::File& file) {
  return std::make_shared<Hdf5Arrays>(file);
}

std::shared_ptr<const ArrayFile> open_arrays(const fs::path& path) {
  const ArrayFormat format = array_format(path);
  if (format == ArrayFormat::hdf5) return arrays_in(hdf5::File::open(path));
  if (format == ArrayFormat::mat73) return open_mat73(path);
  if (format == ArrayFormat::mat5) return open_mat5(path);
  throw InputError(
      "{} is neither HDF5 nor MAT; check that it is complete. From MATLAB or Octave, save with -v7",
      path.string());
}

SharedArray require_array(const ArrayFile& file, const fs::path& path, const std::string& name) {
  if (SharedArray array = file.find(name)) return array;
  throw InputError("{}: {} is missing; {}", path.string(), name, describe_contents(file));
}

std::string describe_contents(const ArrayFile& file) {
  constexpr std::size_t most_shown = 20;
  std::vector<std::string> names = file.names();
  if (names.empty()) return "it holds no array";
  if (names.size() > most_shown) {
    names.resize(most_shown);
    names.emplace_back("…");
  }
  return fmt::format("it holds {}", fmt::join(names, ", "));
}

}  // namespace recon
