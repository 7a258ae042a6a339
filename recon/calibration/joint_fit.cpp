#include "recon/calibration/joint_fit.hpp"

#include "recon/core/statistics.hpp"

namespace recon {

namespace {

constexpr int most_rounds = 8;
constexpr double pilot_voxels_2d = 48 * 48;
constexpr double pilot_voxels_3d = 20 * 20 * 20;
constexpr Index pilot_rays = 8192;

// Shares of the crossing time, and so of the speeds in the map.
constexpr double negligible = 3e-5;    ///< an element's delay that is not worth correcting
constexpr double least_offset = 1e-4;  ///< likewise an offset of all times
constexpr double harmless = 1e-3;      ///< an error of time zero that may be accepted
constexpr double unknown = 3e-2;       ///< an error of time zero that leaves it undetermined
/// The water's speed may differ this much from the stated one, as by 2 °C; fat differs by 2%.
constexpr double most_speed_error = 4e-3;

/// Of the usual speed. To explain one element by a faster spot is less plausible than by a delay.
constexpr double fastest = 1.5;

constexpr double least_decibels = 0.05;

/// In standard errors. A correction must be clear, and a contradiction only significant.
constexpr double clear = 4;
constexpr double significant = 2.5;

/// Whether a round changed the elements' parts by under 2% of their size.
bool has_converged(const ElementTerms& before, const ElementTerms& after) {
  if (before.emitters.empty() || after.emitters.empty()) return after.emitters.empty();
  double change = 0;
  double size = 0;
  for (const Role role : roles) {
    for (std::size_t k = 0; const double part : of_role(after, role)) {
      change += std::pow(part - of_role(before, role)[k++], 2);
      size += part * part;
    }
  }
  return change < 0.02 * 0.02 * size;
}

/// Whether a line's constant is far larger than what a more general fit can change of it.
bool stands(const WaterLine& line, const WaterLine& general) {
  return std::abs(line.constant) >
         clear * std::hypot(line.constant - general.constant, general.error);
}

/// Whether a more general fit leaves it within its own error, or within `tolerance`.
bool agrees(const WaterLine& line, const WaterLine& general, double tolerance) {
  return std::abs(line.constant - general.constant) <
         std::max(significant * general.error, tolerance);
}

/// Whether values that should have no constant clearly have one, and no slope.
bool is_clearly_level(const WaterLines& lines) {
  const auto& [level, sloped, level_in_layer, sloped_in_layer] = lines;
  // Rays of only two lengths cannot rule out a layer, and then the level must fit within the noise.
  const bool is_determined = sloped_in_layer.error < std::abs(level.constant);
  const double tolerance = is_determined ? std::abs(level.constant) / clear : 0;
  return stands(level, level_in_layer) && agrees(level, sloped, tolerance) &&
         agrees(level, sloped_in_layer, tolerance);
}

}  // namespace

LinkValues links_to_fit(const ScanGeometry& geometry, const ValueAt& value) {
  constexpr Index per_element = 16;
  LinkValues all(geometry, value, per_element);
  if (geometry.slice_z.size() < 2) return all;
  const double usual = median(all.values);
  std::vector<std::array<double, 2>> sums(geometry.slice_z.size());
  for (std::size_t i = 0; i < all.links.size(); ++i) {
    auto& [count, deviation] = sums[all.links[i].at / geometry.per_position()];
    ++count, deviation += std::abs(all.values[i] - usual);
  }
  const double fullest = std::ranges::max(sums)[0];
  const auto best = std::ranges::min_element(
      sums, {}, [&](const auto& sum) { return sum[0] > fullest / 2 ? sum[1] / sum[0] : INFINITY; });
  const Index first = (best - sums.begin()) * geometry.per_position();
  const ValueAt in_slice = [&](Index at) { return value(first + at); };
  LinkValues slice(one_position(geometry), in_slice, per_element);
  for (Link& link : slice.links) link.at += first;
  return slice;
}

JointFit::JointFit(const ScanGeometry& geometry, LinkValues excesses, double speed,
                   bool with_delays)
    : geometry_(geometry),
      seen_(std::move(excesses)),
      speed_(speed),
      crossing_(crossing_time(seen_.links, speed)),
      pilot_(geometry, seen_.links, geometry.dimensions == 2 ? pilot_voxels_2d : pilot_voxels_3d,
             pilot_rays) {
  // Delays that dwarf the object come off before there is an image, which would take them in.
  if (with_delays)
    delays_ = ElementFit(geometry, seen_, true).clear_terms(negligible * crossing_, false);
  find_water();
  if (with_delays) alternate(seen_.values, by_length, negligible * crossing_, delays_);
}

std::vector<double> JointFit::less(std::vector<double> values, const ElementTerms& terms) const {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= terms(seen_.links[i].pair);
  return values;
}

void JointFit::find_water() {
  const std::vector<double> times = less(seen_.values, delays_);
  water_ = {pilot_.rays(), times, negligible * crossing_};
  lines_ = water_.lines(times);
  if (!(lines_.sloped.scatter < most_speed_error * crossing_)) lines_ = {};  // too uneven for water
}

/// Each round images what the terms and the water leave, then fits the terms to what that leaves.
void JointFit::alternate(const std::vector<double>& values, double (*trend)(double), double least,
                         ElementTerms& terms) {
  const bool is_time = trend == by_length;
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<double> rest = less(values, terms);
    const WaterLine line =
        !is_time || sure_line(false) || sure_line(true) ? water_.fit(rest, trend) : WaterLine{};
    for (std::size_t i = 0; i < rest.size(); ++i)
      rest[i] -= line.constant + line.slope * trend(seen_.links[i].length);
    std::vector<double> object =
        pilot_.explain(rest, is_time ? (1 / fastest - 1) / speed_ - line.slope : -INFINITY);
    for (const Index row : water_.rows()) {
      if (std::abs(rest[row]) < clear * line.scatter) object[row] = 0;
    }
    for (std::size_t i = 0; i < rest.size(); ++i) rest[i] += terms(seen_.links[i].pair) - object[i];
    const ElementFit fit(geometry_, {seen_.links, rest}, false);
    const ElementTerms before = std::exchange(terms, fit.clear_terms(least, true));
    if (is_time && !(before.emitters.empty() && terms.emitters.empty())) find_water();
    if (has_converged(before, terms)) break;
  }
}

std::optional<WaterLine> JointFit::clear_offset(bool is_speed_known) const {
  const auto& [level, sloped, level_in_layer, sloped_in_layer] = lines_;
  if (is_speed_known && std::abs(level.constant) < least_offset * crossing_) return {};
  if (is_speed_known && is_clearly_level(lines_)) return level;
  const bool is_water = !is_speed_known || std::abs(sloped.slope * speed_) < most_speed_error;
  if (is_water && std::abs(sloped.constant) > least_offset * crossing_ &&
      stands(sloped, sloped_in_layer))
    return sloped;
  return {};
}

std::optional<WaterLine> JointFit::sure_line(bool is_speed_known) const {
  const double tolerance = harmless * crossing_;
  const auto& [level, sloped, in_layer, sloped_in_layer] = lines_;
  if (is_speed_known && in_layer.error < tolerance && agrees(level, in_layer, tolerance) &&
      agrees(level, sloped, tolerance) && agrees(level, sloped_in_layer, clear * tolerance))
    return level;
  const bool is_water = !is_speed_known || std::abs(sloped.slope * speed_) < most_speed_error;
  // Water has 1400 to 1560 m/s. A line a little outside that runs through layers of tissue.
  const double off_water = std::abs(1 / (1 / speed_ + sloped.slope) - 1480);
  if (!is_speed_known && off_water > 80 && off_water < 500) return {};
  if (is_water && sloped.error < tolerance && sloped_in_layer.error < unknown * crossing_ &&
      agrees(sloped, sloped_in_layer, tolerance))
    return sloped;
  return {};
}

double JointFit::clear_loss_offset(const ValueAt& loss) const {
  const WaterLines lines = water_.lines(values_at(seen_.links, loss));
  const double offset = lines.level.constant;
  return std::abs(offset) > least_decibels && is_clearly_level(lines) ? offset : 0;
}

std::pair<ElementTerms, WaterLine> JointFit::through_water(const ValueAt& value, double least) {
  const auto logarithm = +[](double length) { return std::log(length); };
  const std::vector<double> values = values_at(seen_.links, value);
  ElementTerms terms;
  if (std::isfinite(least)) alternate(values, logarithm, least, terms);
  const WaterLine line = water_.fit(less(values, terms), logarithm);
  terms.constant = line.constant;
  return {std::move(terms), line};
}

}  // namespace recon
