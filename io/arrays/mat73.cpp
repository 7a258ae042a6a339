// MAT 7.3 is HDF5. A struct is a group, and a cell array a dataset of references. An array of
// structs is a group in which each field is such a dataset, without the attribute MATLAB_class.

#include <algorithm>
#include <charconv>

#include "io/arrays/array_file.hpp"

namespace recon {
namespace {

/// Takes a subscript such as "(2)" or "{2}" off the front. It counts from 0, and is negative if
/// there is none.
Index take_subscript(std::string_view& rest, std::string_view brackets) {
  if (!rest.starts_with(brackets[0])) return -1;
  unsigned number = 0;
  const char* const end = std::from_chars(rest.begin() + 1, rest.end(), number).ptr;
  if (number == 0 || end == rest.end() || *end != brackets[1]) return -1;
  rest = {end + 1, rest.end()};
  return number - 1;
}

/// A variable, or a value within one.
struct Place {
  hdf5::File root;
  std::string path = ".";

  [[nodiscard]] std::optional<Place> entry(Index number) const {
    const auto found = root.referenced(path, number);
    return found ? std::optional(Place{*found}) : std::nullopt;
  }

  /// Of the struct with this number, which is negative if none was given.
  [[nodiscard]] std::optional<Place> field(const std::string& name, Index number) const {
    const Place found{root, path == "." ? name : path + '/' + name};
    if (name.empty() || !root.is_group(path) || !root.has(found.path)) return {};
    const bool of_several = root.holds_references(found.path) &&
                            !root.object(found.path).text_attribute("MATLAB_class");
    if (of_several) return found.entry(number);
    return number <= 0 ? std::optional(found) : std::nullopt;
  }
};

class Mat73Arrays final : public ArrayFile {
 public:
  explicit Mat73Arrays(const std::filesystem::path& path) : file_(hdf5::File::open(path)) {}

  [[nodiscard]] SharedArray find(const std::string& name) const override {
    // HDF5's own spelling, /scan/times, is taken too.
    std::string steps = name.starts_with('/') ? name : '.' + name;
    std::ranges::replace(steps, '/', '.');
    std::optional place = Place{file_};
    for (std::string_view rest = steps; !rest.empty();) {
      if (const Index cell = take_subscript(rest, "{}"); cell >= 0) {
        place = place->entry(cell);
      } else {
        const Index number = take_subscript(rest, "()");
        if (!rest.starts_with('.')) return nullptr;
        const std::size_t end = std::min(rest.find_first_of(".({", 1), rest.size());
        place = place->field(std::string(rest.substr(1, end - 1)), number);
        rest.remove_prefix(end);
      }
      if (!place) return nullptr;
      const hdf5::Object object = place->root.object(place->path);
      if (object.number_attribute("MATLAB_object_decode")) refuse_matlab_object(object.where());
    }
    return dataset_array(place->root.streamed_dataset(place->path), true);
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    std::vector<std::string> found = file_.dataset_names();
    std::erase_if(found, [](const std::string& name) { return name.starts_with("/#"); });
    for (std::string& name : found) std::ranges::replace(name.erase(0, 1), '/', '.');
    return found;
  }

 private:
  hdf5::File file_;
};

}  // namespace

std::shared_ptr<const ArrayFile> open_mat73(const std::filesystem::path& path) {
  return std::make_shared<Mat73Arrays>(path);
}

}  // namespace recon
