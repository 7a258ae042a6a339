#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/hdf5/slabs.hpp"
#include "kernels/runtime/large_vector.hpp"

/// The part of HDF5 that recon uses. The library prints nothing: a failure throws InputError in a
/// file being read and Error in one being written, naming the file and the object. Any thread
/// may call it.
namespace recon::hdf5 {

class DirectReader;
struct Packing;

/// A file, group or dataset. Copies share it, and the last one closes it.
class Object {
 public:
  /// Such as "scan.h5: /tof", to begin a message with.
  [[nodiscard]] std::string where() const;

  /// Whether values that are written to the dataset of this full path are kept.
  [[nodiscard]] bool keeps(std::string_view name) const { return only_.empty() || only_ == name; }

  [[nodiscard]] std::optional<double> number_attribute(const std::string& name) const;
  /// Empty when it is absent.
  [[nodiscard]] std::vector<double> list_attribute(const std::string& name) const;
  [[nodiscard]] std::optional<std::string> text_attribute(const std::string& name) const;
  void set_attribute(const std::string& name, std::string_view text) const;
  void set_attribute(const std::string& name, double value) const;
  void set_attribute(const std::string& name, int value) const;

 protected:
  using Id = std::int64_t;

  /// Passes on the result of a library call, or throws when it is negative.
  Id check(Id result, std::string_view action) const;
  /// Takes ownership of what a library call opened.
  [[nodiscard]] std::shared_ptr<Id> own(Id opened, std::string_view action) const;
  [[nodiscard]] Id id() const { return *id_; }

  std::shared_ptr<Id> id_;
  std::string file_name_;
  std::string name_;
  std::string only_;
  bool writing_ = false;

 private:
  [[nodiscard]] std::shared_ptr<Id> find_attribute(const std::string& name) const;
  [[nodiscard]] Index count_values(Id attribute) const;
  void write_attribute(const std::string& name, Id type, const void* value) const;

  friend class File;
};

/// An array of numbers. Reads and writes convert between the stored type and T. One with
/// netCDF's attributes for packing reads as the doubles that it stands for.
class Dataset : public Object {
 public:
  [[nodiscard]] Shape shape() const;
  [[nodiscard]] NumberType type() const;

  /// Whether it has all its chunks. What was never written reads as the fill value.
  [[nodiscard]] bool is_complete() const;
  [[nodiscard]] double fill_value() const;

  /// The number of values; InputError when `bytes_each` of them would not fit in memory.
  [[nodiscard]] Index size(std::size_t bytes_each = 1) const;

  template <class T>
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values = large_vector<T>(size(sizeof(T)));
    read(std::span(values));
    return values;
  }

  template <class T>
  void read(std::span<T> values, const Slab& slab = {}) const {
    read(number_type<T>, values.data(), std::ssize(values), slab);
  }

  template <class T>
  void write(std::span<T> values, const Slab& slab = {}) const {
    write(number_type<T>, values.data(), std::ssize(values), slab);
  }

  void read(NumberType type, void* values, Index count, const Slab& slab = {}) const;
  void write(NumberType type, const void* values, Index count, const Slab& slab = {}) const;

  /// The same for `count` values from number `first` on.
  void read_run(NumberType type, void* values, Index first, Index count) const;
  void write_run(NumberType type, const void* values, Index first, Index count) const;

  /// Whether reading as `type` uses all threads, and several may read runs at once.
  [[nodiscard]] bool is_concurrent(NumberType type) const;

  /// Makes this one-dimensional dataset a coordinate, which `attach_scale` then takes.
  void make_scale() const;
  void attach_scale(int axis, const Dataset& scale) const;

 private:
  struct Selection;
  [[nodiscard]] Selection select(const Slab& slab, Index count) const;
  [[nodiscard]] NumberType stored_type() const;
  void read_stored(NumberType type, void* values, Index count, const Slab& slab) const;
  void read_directly(const Shape& chunk, Index band);

  Shape shape_;  ///< known only with `direct_`
  std::shared_ptr<DirectReader> direct_;
  std::shared_ptr<const Packing> packing_;  ///< null when values are as stored

  friend class File;
};

/// Names are paths from the root. Groups on the way to a new dataset are created with it.
/// Links and datasets that reach into other files are refused.
class File : public Object {
 public:
  static File open(const std::filesystem::path& path);

  /// Creates or empties `path`, marked as written by recon; messages call it `shown_as`.
  /// To write an output, use write_hdf5 in io/outputs/output_file.hpp.
  static File create(const std::filesystem::path& path, const std::filesystem::path& shown_as);

  /// Opens for writing a file that `create` made.
  static File update(const std::filesystem::path& path, const std::filesystem::path& shown_as);

  /// The full path of everything but groups. The list ends at a group that is nested too deep.
  [[nodiscard]] std::vector<std::string> dataset_names() const;
  void remove(const std::string& name) const;

  /// An empty file that exists only in memory. Messages call it `name`. If `only` names a
  /// dataset, the values of all others are discarded.
  static File in_memory(const std::string& name, const std::string& only = "");

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Dataset dataset(const std::string& name) const;
  /// For reading from start to end in small parts: it unpacks each chunk only once,
  /// and the usual layouts on all threads.
  [[nodiscard]] Dataset streamed_dataset(const std::string& name) const;
  /// A group or a dataset of any type, for its attributes.
  [[nodiscard]] Object object(const std::string& name) const;
  [[nodiscard]] bool is_group(const std::string& name) const;
  [[nodiscard]] bool holds_references(const std::string& name) const;
  /// What entry `at` of a dataset of references points to; nothing when there is no such entry.
  /// Names in it start from there, and "." is itself.
  [[nodiscard]] std::optional<File> referenced(const std::string& name, Index at) const;
  [[nodiscard]] Object create_group(const std::string& name) const;
  [[nodiscard]] Dataset create_dataset(const std::string& name, NumberType type,
                                       const Shape& shape) const;

  /// Stores a vector, array or span in its own type.
  template <class Values>
  Dataset write(const std::string& name, const Values& values, const Shape& shape) const {
    Dataset created = create_dataset(name, number_type<typename Values::value_type>, shape);
    created.write(std::span(values.data(), values.size()));
    return created;
  }

  /// Flushes and closes, and unlike the destructor reports a failure.
  void close();

 private:
  static File for_writing(const std::filesystem::path& path, const std::filesystem::path& shown_as,
                          bool existing);
  [[nodiscard]] Dataset child(const std::string& name) const;
  [[nodiscard]] Dataset open_dataset(const std::string& name, bool may_be_virtual) const;
  void require_readable(const Dataset& dataset, bool may_be_virtual) const;
  static void require_stored(const Dataset& dataset, Id layout);
  [[nodiscard]] std::shared_ptr<Id> link_options() const;
};

/// Whether the file claims to be HDF5.
bool has_signature(const std::filesystem::path& path);

/// Whether `path` is a readable HDF5 file that File::create made.
bool written_by_recon(const std::filesystem::path& path);

}  // namespace recon::hdf5
