#include "io/config/input_config.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "io/inputs/parts.hpp"

namespace recon {
namespace {

/// A number that a scan file would keep in an attribute.
struct NumberKey {
  std::string_view part;  ///< the end of its key
  const char* name;
  Quantity quantity;
};

constexpr NumberKey number_keys[] = {{"loss", "frequency", Quantity::frequency},
                                     {"signals", "sampling_rate", Quantity::frequency},
                                     {"signals", "start_time", Quantity::time},
                                     {"pairs", "count_from", Quantity::plain}};

std::vector<std::string> read_axes(const Setting& list) {
  std::vector<std::string> axes;
  for (const Setting& item : list.items()) {
    const std::string axis =
        item.choice({"emitter", "receiver", "time", "pair", "pose", "slice", "element",
                     "coordinate", "end", "row", "column", "x", "y", "z"});
    if (std::ranges::count(axes, axis) > 0) item.refuse("given twice; keep one");
    axes.push_back(axis);
  }
  return axes;
}

Mapping read_section(const Setting& section, const PartKind& kind) {
  std::vector<std::string> keys{"file", "name", "axes"};
  if (kind.quantity != Quantity::plain) keys.emplace_back("units");
  for (const NumberKey& number : number_keys) {
    if (std::string_view(kind.key).ends_with(number.part)) keys.emplace_back(number.name);
  }
  section.allow(keys);
  Mapping mapping = read_array_keys(section, kind);
  for (const NumberKey& number : number_keys) {
    const Setting value = section[number.name];
    if (!value) continue;
    mapping.notes.numbers[number.name] =
        number.quantity == Quantity::plain ? value.integer(0, 1) : value.number(number.quantity);
  }
  return mapping;
}

/// The keys that may stand in the section `prefix`, which is empty or ends in a dot.
std::vector<std::string> keys_under(std::string_view prefix, std::vector<std::string> keys = {}) {
  for (const PartKind& kind : part_kinds()) {
    std::string_view key = kind.key;
    if (!key.starts_with(prefix)) continue;
    key.remove_prefix(prefix.size());
    key = key.substr(0, key.find('.'));
    if (std::ranges::count(keys, key) == 0) keys.emplace_back(key);
  }
  return keys;
}

std::string braced(const std::vector<std::string>& entries) {
  return fmt::format("{{{}}}", fmt::join(entries, ", "));
}

std::string mapping_config(const Mapping& mapping, const PartKind& kind) {
  if (!mapping.values.empty()) {
    const std::string values = fmt::format("{}", fmt::join(mapping.values, ", "));
    return kind.form == PartForm::list ? '[' + values + ']' : values;
  }
  const Notes& notes = mapping.notes;
  std::vector<std::string> entries;
  if (!mapping.file.empty()) entries.push_back("file: " + yaml_string(mapping.file));
  if (!mapping.name.empty()) entries.push_back("name: " + yaml_string(mapping.name));
  if (!notes.units.empty()) entries.push_back("units: " + yaml_string(notes.units));
  if (!notes.axes.empty())
    entries.push_back(fmt::format("axes: [{}]", fmt::join(notes.axes, ", ")));
  for (const auto& [name, value] : notes.numbers)
    entries.push_back(fmt::format("{}: {}", name, value));
  return braced(entries);
}

}  // namespace

Mapping read_array_keys(const Setting& section, const PartKind& kind) {
  Mapping mapping;
  if (section["file"]) mapping.file = section["file"].path();
  if (section["name"]) mapping.name = section["name"].text();
  if (section["axes"].is_fixed()) mapping.notes.axes = read_axes(section["axes"]);
  if (const Setting units = section["units"]) {
    mapping.notes.units = units.text();
    if (!find_unit(kind.quantity, units.text())) {
      units.refuse(
          fmt::format("unknown unit '{}'; use one of {}", units.text(), unit_names(kind.quantity)));
    }
  }
  return mapping;
}

Mapping read_mapping(const Setting& setting, const PartKind& kind) {
  if (setting.is_section()) return read_section(setting, kind);
  Mapping mapping;
  if (setting.is_list() && kind.form == PartForm::list) {
    for (const Setting& item : setting.items())
      mapping.values.push_back(item.number(kind.quantity));
  } else if (kind.form == PartForm::scalar && setting.text().find_first_of("+-.0123456789") == 0) {
    mapping.values = {setting.number(kind.quantity)};
  } else if (setting.is_list()) {
    setting.refuse("name one array; save separate lists as the columns of one");
  } else {
    mapping.name = setting.text();
  }
  return mapping;
}

Input read_input(const Setting& setting, const std::filesystem::path& default_file) {
  if (!setting.is_section()) return {setting.path()};
  setting.allow(keys_under("", {"file", "geometry"}));
  setting["reference"].allow(keys_under("reference."));
  setting["truth"].allow(keys_under("truth."));
  Input input{default_file};
  if (setting["file"]) input.file = setting["file"].path();
  if (setting["geometry"]) input.geometry = setting["geometry"].path();
  for (const PartKind& kind : part_kinds()) {
    const std::string key = kind.key;
    const std::size_t dot = key.find('.');
    const Setting part =
        dot == std::string::npos ? setting[key] : setting[key.substr(0, dot)][key.substr(dot + 1)];
    if (!part) continue;
    const Mapping& mapping = input.parts[key] = read_mapping(part, kind);
    if (mapping.file.empty() && mapping.values.empty() && input.file.empty()) {
      part.refuse(
          "names no file; write {file: FILE, name: ARRAY}, or give input.file for all parts");
    }
  }
  return input;
}

std::string input_config(const Input& input) {
  if (input.parts.empty() && input.geometry.empty()) return yaml_string(input.file);
  std::string text;
  if (!input.file.empty()) text += "\n  file: " + yaml_string(input.file);
  if (!input.geometry.empty()) text += "\n  geometry: " + yaml_string(input.geometry);
  std::string section;
  for (const PartKind& kind : part_kinds()) {
    const std::string key = kind.key;
    if (!input.parts.contains(key)) continue;
    const std::size_t inner = key.find('.') + 1;  // 0 without a dot
    if (inner > 0 && key.substr(0, inner - 1) != section) {
      section = key.substr(0, inner - 1);
      text += fmt::format("\n  {}:", section);
    }
    text += fmt::format("\n  {}{}: {}", inner > 0 ? "  " : "", key.substr(inner),
                        mapping_config(input.parts.at(key), kind));
  }
  return text;
}

}  // namespace recon
