#include "io/inputs/input.hpp"

#include "io/inputs/input_formats.hpp"
#include "io/inputs/parts.hpp"
#include "io/text/lower_case.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

void overlay(const Notes& over, Notes& notes) {
  if (!over.units.empty()) notes.units = over.units;
  if (!over.axes.empty()) notes.axes = over.axes;
  for (const auto& [name, value] : over.numbers) notes.numbers[name] = value;
}

/// Opens each of an input's files once.
class PartFinder {
 public:
  explicit PartFinder(const Input& input) : input_(input) {}

  Parts parts_of(const fs::path& file) { return read_format(source(file)); }

  void apply(const std::string& key, const Mapping& mapping, Parts& parts) {
    Part part = locate(key, mapping, parts);
    if (part.traces && (!mapping.notes.axes.empty() || !mapping.notes.numbers.empty())) {
      throw InputError("input.{}: {} states its own axes and rate; give only `file`", key,
                       part.where());
    }
    overlay(mapping.notes, part.notes);
    part.in_config = true;
    parts.set(key, std::move(part));
  }

 private:
  const InputFile& source(const fs::path& file) {
    InputFile& found = sources_[file];
    if (found.file.empty()) {
      found = {file, array_format(file), nullptr, &input_};
      if (found.format != ArrayFormat::none) found.arrays = open_arrays(file);
    }
    return found;
  }

  Part locate(const std::string& key, const Mapping& mapping, Parts& parts) {
    if (!mapping.values.empty()) {
      return {array_in_memory("input." + key, {std::ssize(mapping.values)}, mapping.values)};
    }
    if (mapping.name.empty() && mapping.file.empty()) return parts.require(key);
    const fs::path& file = mapping.file.empty() ? input_.file : mapping.file;
    if (mapping.name.empty()) return borrow(key, file, parts);
    if (source(file).is_text_table()) return column(mapping.name, file, parts);
    const auto arrays = source(file).arrays ? source(file).arrays : open_arrays(file);
    return {require_array(*arrays, file, mapping.name)};
  }

  Part column(const std::string& name, const fs::path& file, const Parts& parts) {
    const Parts table = file == input_.file ? parts : parts_of(file);
    if (const Part* const part = table.find(lower_case(name))) return *part;
    throw InputError("{}: no column {} was read; name it tof, delay or sigma", file.string(), name);
  }

  /// The part of another scan, or the only array of a file.
  Part borrow(const std::string& key, const fs::path& file, Parts& parts) {
    if (SharedArray numbers = read_numbers(source(file))) return {numbers};
    const Parts other = parts_of(file);
    if (const Part* const part = other.find(key)) return *part;
    constexpr std::string_view reference = "reference.";
    if (const Part* const part =
            key.starts_with(reference) ? other.find(key.substr(reference.size())) : nullptr) {
      // That scan is the water shot, so its temperature is the reference's.
      const Part* const temperature = other.find("temperature");
      if (temperature != nullptr && !input_.parts.contains("reference.temperature")) {
        parts.set("reference.temperature", *temperature);
      }
      return *part;
    }
    const auto& arrays = source(file).arrays;
    const std::vector<std::string> names = arrays ? arrays->names() : std::vector<std::string>{};
    if (names.size() == 1) return {require_array(*arrays, file, names[0])};
    throw InputError("{}: say which array is meant with input.{}.name{}", file.string(), key,
                     other.contents);
  }

  const Input& input_;
  std::map<fs::path, InputFile> sources_;
};

/// What the config names wins over what a file merely holds.
void keep_named_measurements(const Input& input, Parts& parts) {
  const auto is_named = [&](const std::string& key) { return input.parts.contains(key); };
  const auto* used = std::ranges::find_if(measurement_keys, is_named);
  if (used == std::end(measurement_keys)) {
    // To name a water shot is to ask for the measurements that it goes with.
    used = std::ranges::find_if(measurement_keys, [&](const std::string& key) {
      return is_named("reference." + key) && parts.find(key) != nullptr;
    });
  }
  if (used == std::end(measurement_keys)) return;
  for (const char* key : std::span(measurement_keys, used)) parts.erase(key);
}

}  // namespace

fs::path Input::name() const {
  for (const char* key : measurement_keys) {
    if (parts.contains(key) && !parts.at(key).file.empty()) return parts.at(key).file;
  }
  return file.empty() ? "input" : file;
}

std::vector<fs::path> Input::files(const fs::path& config) const {
  std::vector<fs::path> all{config, file, geometry};
  for (const auto& entry : parts) all.push_back(entry.second.file);
  std::erase(all, fs::path());
  return all;
}

Parts find_parts(const Input& input) {
  PartFinder finder(input);
  Parts parts = input.file.empty() ? Parts{} : finder.parts_of(input.file);
  parts.name = input.name().string();
  if (!input.parts.empty()) parts.unit_place = Parts{}.unit_place;
  if (!input.geometry.empty()) {
    const Parts array = finder.parts_of(input.geometry);
    for (const char* key : {"emitters", "receivers"}) parts.set(key, array.require(key));
  }
  for (const auto& [key, mapping] : input.parts) finder.apply(key, mapping, parts);
  keep_named_measurements(input, parts);
  return parts;
}

}  // namespace recon
