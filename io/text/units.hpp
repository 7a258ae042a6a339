#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace recon {

/// Each is held in SI units, but for angles (radians), temperature (°C), loss (dB) and
/// attenuation (dB/(cm·MHz)).
enum class Quantity {
  plain,
  length,
  time,
  speed,
  frequency,
  angle,
  temperature,
  loss,
  attenuation,
  density,
  bytes
};

/// A value in this unit is `scale · value + offset` in ours.
struct Unit {
  double scale = 1;
  double offset = 0;
};

/// Takes symbols in any case and names spelled out, such as "µs", "us" or "microseconds".
std::optional<Unit> find_unit(Quantity quantity, std::string_view name);

/// Such as "m, cm, mm", for a message.
std::string unit_names(Quantity quantity);

/// Such as "1.5", "1.5mm" or "1.5 mm". A bare number is in our unit, but an angle in degrees.
std::optional<double> parse_quantity(Quantity quantity, std::string_view text);

/// Such as "0.8 mm" or "20 ns": a length or a time in the unit that suits its size.
std::string format_quantity(Quantity quantity, double value);

}  // namespace recon
