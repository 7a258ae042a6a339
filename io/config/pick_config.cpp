#include "io/config/pick_config.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace recon {
namespace {

/// Something that a list in the config turns on.
template <class Owner>
struct Switch {
  const char* name;
  bool Owner::*enabled;
};

constexpr Switch<PickSettings> steps[] = {
    {"average", &PickSettings::average},     {"matched_filter", &PickSettings::matched_filter},
    {"band_pass", &PickSettings::band_pass}, {"calibrate", &PickSettings::calibrate},
    {"repair", &PickSettings::repair},       {"pool_losses", &PickSettings::pool_losses},
};

constexpr Switch<Corrections> corrections[] = {
    {"time_zero", &Corrections::time_zero}, {"delays", &Corrections::delays},
    {"gains", &Corrections::gains},         {"positions", &Corrections::positions},
    {"speed", &Corrections::speed},         {"elements", &Corrections::elements},
};

struct TimeKey {
  const char* name;
  std::optional<double> PickSettings::*value;
};

constexpr TimeKey times[] = {{"max_delay", &PickSettings::max_delay},
                             {"blank", &PickSettings::blank},
                             {"time_zero", &PickSettings::time_zero}};

void read_switches(const Setting& list, const auto& switches, auto& owner) {
  if (!list.is_fixed()) return;
  std::vector<std::string> names;
  for (const auto& [name, enabled] : switches) {
    names.emplace_back(name);
    owner.*enabled = false;
  }
  for (const Setting& item : list.items()) {
    owner.*switches[std::ranges::find(names, item.choice(names)) - names.begin()].enabled = true;
  }
}

std::string list_switches(const auto& switches, const auto& owner) {
  std::string listed;
  for (const auto& [name, enabled] : switches) {
    if (owner.*enabled) listed += fmt::format("{}{}", listed.empty() ? "" : ", ", name);
  }
  return listed;
}

std::array<double, 2> read_band(const Setting& list) {
  const std::vector<Setting> items = list.items();
  if (items.size() != 2) list.refuse("expected two frequencies, such as [0.5 MHz, 2 MHz]");
  const std::array band{items[0].positive(Quantity::frequency),
                        items[1].positive(Quantity::frequency)};
  if (band[0] >= band[1]) list.refuse("the lower frequency must come first");
  return band;
}

}  // namespace

PickSettings read_picking(const Setting& section) {
  section.allow({"picker", "steps", "corrections", "band", "max_delay", "blank", "time_zero",
                 "threshold", "stereo_rows"});
  PickSettings settings;
  if (const Setting picker = section["picker"]; picker.is_fixed()) {
    const std::vector<std::string> names(picker_names.begin(), picker_names.end());
    settings.picker = Picker(std::ranges::find(names, picker.choice(names)) - names.begin());
  }
  read_switches(section["steps"], steps, settings);
  read_switches(section["corrections"], corrections, settings.corrections);
  if (const Setting band = section["band"]; band.is_fixed()) {
    settings.band = read_band(band);
    if (!settings.band_pass) band.refuse("has no effect unless `steps` lists band_pass");
  }
  for (const TimeKey& time : times) {
    if (section[time.name].is_fixed())
      settings.*time.value = section[time.name].number(Quantity::time);
  }
  if (settings.max_delay) settings.max_delay = section["max_delay"].positive(Quantity::time);
  if (section["threshold"].is_fixed()) settings.threshold = section["threshold"].positive();
  if (settings.threshold >= 1) section["threshold"].refuse("is a share below 1, not a percentage");
  if (section["stereo_rows"].is_fixed())
    settings.stereo_rows = section["stereo_rows"].integer(1, 31);
  if (settings.stereo_rows % 2 == 0) section["stereo_rows"].refuse("must be odd");
  return settings;
}

std::string picking_config(const PickSettings& settings) {
  std::string text = fmt::format(
      "picking:\n  picker: {}\n  steps: [{}]\n  corrections: [{}]\n  threshold: {}\n  stereo_rows: "
      "{}\n",
      picker_names[int(settings.picker)], list_switches(steps, settings),
      list_switches(corrections, settings.corrections), settings.threshold, settings.stereo_rows);
  if (const auto band = settings.band)
    text += fmt::format("  band: [{}, {}]\n", (*band)[0], (*band)[1]);
  for (const TimeKey& time : times) {
    if (const auto value = settings.*time.value)
      text += fmt::format("  {}: {}\n", time.name, *value);
  }
  return text;
}

}  // namespace recon
