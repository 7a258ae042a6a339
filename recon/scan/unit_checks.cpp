#include "recon/scan/unit_checks.hpp"

#include "kernels/runtime/error.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace {

struct LikelyUnit {
  const char* name;
  double size;
};

constexpr LikelyUnit time_units[] = {{"s", 1}, {"ms", 1e-3}, {"µs", 1e-6}, {"ns", 1e-9}};
constexpr LikelyUnit length_units[] = {{"m", 1}, {"mm", 1e-3}, {"cm", 1e-2}};

constexpr double widest_contrast = 8;  // sound wood against decayed is about 5
constexpr double largest_scanner = 5;  // m; a larger array may be a scanner given in mm

bool is_sound(double speed) { return speed >= 30 && speed <= 2e4; }
bool is_radar(double speed) { return speed >= 2.5e7 && speed <= 3.3e8; }

bool is_plausible(double speed, double expected) {
  if (expected == 0) return is_sound(speed) || is_radar(speed);
  return speed > expected / widest_contrast && speed < expected * widest_contrast;
}

/// The units that would make the speed plausible, as a sentence; empty when none would.
std::string likely_units(double implied, double expected, double array_size) {
  std::string text;
  for (const LikelyUnit length : length_units) {
    if (length.size != 1 && array_size < largest_scanner) break;
    for (const LikelyUnit time : time_units) {
      const double speed = implied * length.size / time.size;
      if (!is_plausible(speed, expected)) continue;
      // What was stated rightly has been converted, so only a change of unit is named.
      const std::string times = time.size == 1 ? "" : fmt::format(" times in {}", time.name);
      const std::string positions =
          length.size == 1 ? "" : fmt::format(" positions in {}", length.name);
      text +=
          fmt::format("{}{}{}{} it would be {:.4g} m/s", text.empty() ? " With" : "; with", times,
                      times.empty() || positions.empty() ? "" : " and", positions, speed);
    }
  }
  return text.empty() ? text : text + '.';
}

/// The largest unit in which `value` is a small part of `limit` seconds.
const char* likely_time_unit(double value, double limit) {
  for (const LikelyUnit unit : time_units) {
    if (value * unit.size < 0.2 * limit) return unit.name;
  }
  return "ps";
}

}  // namespace

void check_implied_speed(const Scan& scan, const Layout& layout, std::string_view dataset,
                         double implied, double expected) {
  if (is_plausible(implied, expected)) return;
  const bool stated = expected > 0;
  throw InputError(
      "{}: {} implies a speed of {:.4g} m/s, {}.{} Set {} for the times or the positions, or {} {}",
      scan.name, dataset, implied,
      stated ? fmt::format("far from the reference's {:.4g} m/s", expected)
             : "which is neither sound nor radar",
      likely_units(implied, expected, layout.box().longest()), scan.unit_place,
      stated ? "correct" : "if that speed is right, give it as", speed_place);
}

void check_delays(const Scan& scan, const Layout& layout, double speed) {
  if (!is_plausible(speed, 0) && scan.readings.tof.empty()) {
    throw InputError(
        "{}: /reference/sound_speed is {:g} m/s, which is neither sound nor radar; set its `units` "
        "attribute, such as mm/µs, or give /tof in place of /delay",
        scan.name, speed);
  }
  const std::vector<float>& delay = scan.readings.delay;
  const auto travel = [&](Index at) { return layout.length(at % layout.slots()) / speed; };
  const auto telling = [&](Index at) {
    return std::isfinite(delay[at]) && delay[at] != 0 && travel(at) > 0;
  };
  std::vector<double> shares;
  std::size_t before_sending = 0;
  for (const Index at : sample_where(std::ssize(delay), telling)) {
    shares.push_back(std::abs(delay[at]) / travel(at));
    before_sending += std::size_t(delay[at] < -1.5 * travel(at));
  }
  if (shares.empty()) return;

  const double typical = median(shares);
  if (typical > widest_contrast || before_sending > shares.size() / 5) {
    throw InputError(
        "{}: /delay is typically {:.3g} times the travel time at {:.4g} m/s, and {}% of the pulses "
        "would arrive before they were sent; if it is in {}, say so with {}, and "
        "mark what was not measured with NaN",
        scan.name, typical, speed, 100 * before_sending / shares.size(),
        likely_time_unit(quantile(shares, 0.9), 1), scan.unit_place);
  }
  const double size = layout.box().longest();
  if (quantile(shares, 0.9) < 5e-4 && size > largest_scanner && !scan.states_length_unit) {
    throw InputError(
        "{}: /geometry spans {:.4g} m, over which the delays would change the speed by under "
        "0.05%; set {} for the positions, probably to mm (or to m, if that is right)",
        scan.name, size, scan.unit_place);
  }
}

void check_bounds(std::array<double, 2> bounds, double speed) {
  const auto [lowest, highest] = bounds;
  if (is_plausible(std::clamp(speed, lowest, highest), speed)) return;
  throw InputError(
      "solver.bounds: {:g} to {:g} m/s is far from the scan's reference of {:.4g} m/s; a bare "
      "number is in m/s",
      lowest, highest, speed);
}

void check_sigma_and_frequency(const Scan& scan, const Readings& readings, double typical_sigma,
                               double crossing_time) {
  if (typical_sigma > crossing_time) {
    throw InputError(
        "{}: /sigma is typically {:.3g} s, more than the {:.3g} s that a pulse needs to cross the "
        "array; if it is in {}, say so with {}",
        scan.name, typical_sigma, crossing_time,
        likely_time_unit(typical_sigma, 0.05 * crossing_time), scan.unit_place);
  }
  const double frequency = readings.loss_frequency;
  if (!readings.loss.empty() && !(frequency * crossing_time > 0.1 && frequency < HUGE_VAL)) {
    throw InputError(
        "{}: the attribute `frequency` of /loss is {:g} Hz, a wave far longer than the array; "
        "give it in Hz, not MHz",
        scan.name, frequency);
  }
}

}  // namespace recon
