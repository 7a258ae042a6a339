#include "io/text/units.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <numbers>

#include "io/text/lower_case.hpp"

namespace recon {
namespace {

struct NamedUnit {
  Quantity quantity;
  std::string_view symbol;
  std::string_view spellings;  ///< others, in lower case and without spaces, between bars
  Unit unit;
};

constexpr double degree = std::numbers::pi / 180;

// Largest first within a quantity. The micro sign and the Greek letter are different characters,
// and Excel on Windows saves either as the byte b5.
constexpr NamedUnit named_units[] = {
    {Quantity::length, "km", "|kilometer|kilometre|", {1e3}},
    {Quantity::length, "m", "|meter|metre|", {1}},
    {Quantity::length, "cm", "|centimeter|centimetre|", {1e-2}},
    {Quantity::length, "mm", "|millimeter|millimetre|", {1e-3}},
    {Quantity::length, "µm", "|um|μm|\xb5m|micron|micrometer|micrometre|", {1e-6}},
    {Quantity::time, "s", "|sec|second|", {1}},
    {Quantity::time, "ms", "|msec|millisecond|", {1e-3}},
    {Quantity::time, "µs", "|us|μs|\xb5s|usec|microsecond|", {1e-6}},
    {Quantity::time, "ns", "|nsec|nanosecond|", {1e-9}},
    {Quantity::time, "ps", "|picosecond|", {1e-12}},
    {Quantity::speed, "m/ns", "", {1e9}},
    {Quantity::speed, "m/µs", "|m/us|m/μs|", {1e6}},
    {Quantity::speed, "mm/µs", "|mm/us|mm/μs|", {1e3}},
    {Quantity::speed, "km/s", "", {1e3}},
    {Quantity::speed, "m/s", "|ms-1|ms^-1|m/sec|meter/second|", {1}},
    {Quantity::frequency, "GHz", "", {1e9}},
    {Quantity::frequency, "MHz", "", {1e6}},
    {Quantity::frequency, "kHz", "", {1e3}},
    {Quantity::frequency, "Hz", "", {1}},
    {Quantity::angle, "rad", "|radian|", {1}},
    {Quantity::angle, "deg", "|°|degree|", {degree}},
    {Quantity::temperature, "°C", "|c|degc|celsius|degree_celsius|degreecelsius|", {1}},
    {Quantity::temperature, "K", "|kelvin|", {1, -273.15}},
    {Quantity::temperature, "°F", "|f|degf|fahrenheit|", {5.0 / 9, -160.0 / 9}},
    {Quantity::loss, "Np", "|neper|", {20 / std::numbers::ln10}},
    {Quantity::loss, "dB", "|decibel|", {1}},
    {Quantity::attenuation, "dB/(cm·MHz)", "|db/cm/mhz|db/(cmmhz)|db/(cm*mhz)|db/mhz/cm|", {1}},
    {Quantity::density, "g/cm³", "|g/cm3|g/cm^3|g/ml|", {1e3}},
    {Quantity::density, "kg/m³", "|kg/m3|kg/m^3|", {1}},
    {Quantity::bytes, "TB", "", {1e12}},
    {Quantity::bytes, "GiB", "", {0x1p30}},
    {Quantity::bytes, "GB", "|g|", {1e9}},
    {Quantity::bytes, "MiB", "", {0x1p20}},
    {Quantity::bytes, "MB", "|m|", {1e6}},
    {Quantity::bytes, "kB", "", {1e3}},
    {Quantity::bytes, "B", "|byte|", {1}},
};

std::string simplified(std::string_view name) {
  std::string text = lower_case(name);
  std::erase_if(text, [](unsigned char c) { return std::isspace(c) != 0; });
  return text;
}

}  // namespace

std::optional<Unit> find_unit(Quantity quantity, std::string_view name) {
  const std::string word = simplified(name);
  if (word.empty()) return Unit{};
  const std::string singular =
      word.size() > 3 && word.back() == 's' ? word.substr(0, word.size() - 1) : word;
  for (const NamedUnit& entry : named_units) {
    const auto spelled = [&](const std::string& text) {
      return entry.spellings.find('|' + text + '|') != std::string_view::npos;
    };
    if (entry.quantity != quantity) continue;
    if (word == simplified(entry.symbol) || spelled(word) || spelled(singular)) return entry.unit;
  }
  return {};
}

std::string unit_names(Quantity quantity) {
  std::string names;
  for (const NamedUnit& entry : named_units) {
    if (entry.quantity == quantity) names.append(names.empty() ? "" : ", ").append(entry.symbol);
  }
  return names;
}

std::optional<double> parse_quantity(Quantity quantity, std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const std::string_view name(end, text.end());
  const auto unit = find_unit(quantity, quantity == Quantity::angle && name.empty() ? "deg" : name);
  if (error != std::errc{} || !unit || !std::isfinite(unit->scale * value)) return {};
  return unit->scale * value + unit->offset;
}

std::string format_quantity(Quantity quantity, double value) {
  const NamedUnit* chosen = nullptr;
  for (const NamedUnit& entry : named_units) {
    if (entry.quantity != quantity || entry.symbol == "cm") continue;
    chosen = &entry;
    if (std::abs(value) >= (quantity == Quantity::length ? 0.1 : 1) * entry.unit.scale) break;
  }
  if (chosen == nullptr) return fmt::format("{:.3g}", value);
  return fmt::format("{:.3g} {}", value / chosen->unit.scale, chosen->symbol);
}

}  // namespace recon
