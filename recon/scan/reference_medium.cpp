#include "recon/scan/reference_medium.hpp"

#include "kernels/runtime/error.hpp"
#include "recon/core/statistics.hpp"
#include "recon/scan/unit_checks.hpp"

namespace recon {
namespace {

/// The centre of the densest tenth. Rays through water alone agree closely, so they set it even
/// when most rays cross the object, which would pull a median aside.
double commonest(std::vector<double> values) {
  const std::size_t span = values.size() / 10;
  if (span < 5) return median(values);
  std::ranges::sort(values);
  std::size_t best = 0;
  for (std::size_t i = 1; i + span < values.size(); ++i) {
    if (values[i + span] - values[i] < values[best + span] - values[best]) best = i;
  }
  const double reach = 3 * (values[best + span] - values[best]);
  double centre = values[best + span / 2];
  for (int round = 0; round < 4; ++round) {
    const auto first = std::ranges::lower_bound(values, centre - reach);
    centre = first[(std::ranges::upper_bound(values, centre + reach) - first) / 2];
  }
  return centre;
}

/// Length over time for a sample of the rays, with `minus` taken off the times if it is given.
std::vector<double> sample_speeds(const Layout& layout, const std::vector<float>& times,
                                  const std::vector<float>& minus = {}) {
  const auto speed = [&](Index at) {
    return layout.length(at % layout.slots()) / (times[at] - (minus.empty() ? 0 : minus[at]));
  };
  std::vector<double> speeds;
  const auto usable = [&](Index at) { return std::isfinite(speed(at)) && speed(at) > 0; };
  for (const Index at : sample_where(std::ssize(times), usable)) speeds.push_back(speed(at));
  return speeds;
}

double checked_water_speed(const Scan& scan, double celsius, const char* dataset) {
  if (celsius >= 0 && celsius <= 95) return water_speed(celsius);
  throw InputError("{}: {} is {:g} °C, outside 0 to 95 °C; correct it or set its `units` attribute",
                   scan.name, dataset, celsius);
}

/// Before any drift.
Reference stated_medium(const Scan& scan) {
  if (scan.reference_speed) return {*scan.reference_speed, *scan.reference_speed, "from the scan"};
  const std::optional<double> celsius =
      scan.reference_temperature ? scan.reference_temperature : scan.temperature;
  if (!celsius) return {};
  const double speed = checked_water_speed(
      scan, *celsius, scan.reference_temperature ? "/reference/temperature" : "/temperature");
  return {speed, speed, fmt::format("water at {:g} °C", *celsius)};
}

void follow_drift(const Scan& scan, Reference& reference) {
  if (!scan.temperature || !scan.reference_temperature) return;
  if (*scan.temperature == *scan.reference_temperature) return;
  reference.speed +=
      checked_water_speed(scan, *scan.temperature, "/temperature") -
      checked_water_speed(scan, *scan.reference_temperature, "/reference/temperature");
  reference.source += fmt::format(", drifted to {:g} °C", *scan.temperature);
}

}  // namespace

double water_speed(double celsius) {
  double speed = 0;
  for (const double c :
       {2.787860e-9, -1.398845e-6, 3.287156e-4, -5.799136e-2, 5.038813, 1402.385}) {
    speed = speed * celsius + c;
  }
  return speed;
}

Reference stated_reference(const Scan& scan) {
  Reference reference = stated_medium(scan);
  follow_drift(scan, reference);
  return reference;
}

Reference find_reference(const Scan& scan, const Readings& readings, const Layout& layout) {
  Reference reference = stated_medium(scan);
  const bool uses_tof = readings.delay.empty();
  const auto check_and_fit = [&](const char* dataset, const std::vector<double>& speeds) {
    if (speeds.empty()) return;
    check_implied_speed(scan, layout, dataset, median(speeds), reference.speed);
    if (reference.speed > 0) return;
    reference.speed = reference.shot_speed = commonest(speeds);
    reference.source = fmt::format("fitted to {}", dataset);
  };
  if (uses_tof || reference.speed == 0) {
    check_and_fit("/reference/tof", sample_speeds(layout, readings.reference_tof));
  }
  if (uses_tof || reference.speed == 0) {
    check_and_fit("/tof", sample_speeds(layout, readings.tof, readings.delay));
  }
  if (reference.speed == 0 && uses_tof) {
    throw InputError("{}: /tof holds no positive time between two distinct elements; check it",
                     scan.name);
  }
  if (reference.speed == 0) {
    throw InputError(
        "{}: /delay says nothing of the medium it is measured against; add {}, or /temperature for "
        "water",
        scan.name, speed_place);
  }
  follow_drift(scan, reference);
  if (!uses_tof) check_delays(scan, layout, reference.speed);
  return reference;
}

}  // namespace recon
