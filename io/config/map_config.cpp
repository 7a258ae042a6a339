#include "io/config/map_config.hpp"

#include <fmt/core.h>

#include "io/config/input_config.hpp"

namespace recon {
namespace {

std::vector<Setting> coordinates(const Setting& list) {
  std::vector<Setting> items = list.items();
  if (items.size() != 2 && items.size() != 3) list.refuse("expected 2 or 3 numbers");
  return items;
}

}  // namespace

Point read_position(const Setting& list) {
  Point point;
  for (int axis = 0; const Setting& item : coordinates(list))
    point.at(axis++) = item.number(Quantity::length);
  return point;
}

Point read_sizes(const Setting& setting) {
  const std::vector<Setting> given =
      setting.is_list() ? coordinates(setting) : std::vector{setting};
  Point sizes;
  for (int axis = 0; axis < 3; ++axis)
    sizes.at(axis) =
        given[std::min<std::size_t>(axis, given.size() - 1)].positive(Quantity::length);
  return sizes;
}

MapSource read_map_source(const Setting& setting, const std::string& key, MapContent main,
                          const GivenArrays& given) {
  if (!setting.is_section()) return {key, setting.path()};
  const PartKind& main_kind = main == MapContent::labels ? map_parts().back() : map_parts().front();
  std::vector<std::string> keys{"file", "name", "axes", "spacing", "center", main_kind.key};
  if (main == MapContent::sound_speed)
    keys.insert(keys.end(), {"units", "attenuation", "density", "labels"});
  setting.allow(keys);

  const Mapping shared = read_array_keys(setting, main_kind);
  MapSource source{
      key, shared.file, {{main_kind.key, {.name = shared.name, .notes = shared.notes}}}};
  source.given = given;
  if (setting["spacing"].is_fixed()) source.spacing = read_sizes(setting["spacing"]);
  if (setting["center"].is_fixed()) source.center = read_position(setting["center"]);
  for (const PartKind& kind : map_parts()) {
    const Setting part = setting[kind.key];
    if (part) {
      if (&kind == &main_kind && (setting["name"] || setting["units"]))
        part.refuse("`name` and `units` describe this array too; move them in here");
      Mapping& mapping = source.parts[kind.key] = read_mapping(part, kind);
      if (mapping.notes.axes.empty()) mapping.notes.axes = shared.notes.axes;
    }
    if (!given && source.file.empty() && source.parts.contains(kind.key) &&
        source.parts[kind.key].file.empty())
      setting.refuse(fmt::format("names no file for {}; add `file`", kind.key));
  }
  return source;
}

}  // namespace recon
