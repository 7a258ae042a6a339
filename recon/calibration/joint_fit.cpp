#include "recon/calibration/joint_fit.hpp"

#include "recon/core/statistics.hpp"

namespace recon {

namespace {

constexpr int most_rounds = 8;
constexpr double pilot_voxels_2d = 48 * 48;
constexpr double pilot_voxels_3d = 20 * 20 * 20;
constexpr Index pilot_rays = 8192;

// Shares of the crossing time, and so of the speeds in the map.
constexpr double negligible = 3e-5;
constexpr double least_offset = 1e-4;
constexpr double harmless = 1e-3;
constexpr double unknown = 3e-2;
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
  for (const auto parts : {&ElementTerms::emitters, &ElementTerms::receivers}) {
    for (std::size_t k = 0; k < (after.*parts).size(); ++k) {
      change += std::pow((after.*parts)[k] - (before.*parts)[k], 2);
      size += std::pow((after.*parts)[k], 2);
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
bool is_clearly_level(const WaterRays& water, std::span<const double> values) {
  const WaterLine level = water.fit(values, nullptr);
  const double tolerance = std::abs(level.constant) / clear;
  return stands(level, water.fit(values, nullptr, true)) &&
         agrees(level, water.fit(values, by_length), tolerance) &&
         agrees(level, water.fit(values, by_length, true), tolerance);
}

}  // namespace

double crossing_time(std::span<const Link> links, double speed) {
  std::vector<double> lengths;
  for (const Index i : spread_indices(std::ssize(links), 1024)) lengths.push_back(links[i].length);
  return median(std::move(lengths)) / speed;
}

LinkValues links_to_fit(const ScanGeometry& geometry, const std::function<double(Index)>& value) {
  const auto sample = [&](const ScanGeometry& of, Index first) {
    std::vector links = sample_links(
        of, [&](Index at) { return std::isfinite(value(first + at)); }, 16);
    for (Link& link : links) link.at += first;
    return LinkValues(links, [&](const Link& link) { return value(link.at); });
  };
  LinkValues all = sample(geometry, 0);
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
  return sample({geometry.dimensions, geometry.emitters, geometry.receivers, geometry.pairs},
                (best - sums.begin()) * geometry.per_position());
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
  for (int round = 0; with_delays && round < most_rounds; ++round) {
    const ElementTerms before =
        std::exchange(delays_, refit(seen_.values, delays_, by_length, negligible * crossing_));
    if (!before.emitters.empty() || !delays_.emitters.empty()) find_water();
    if (has_converged(before, delays_)) break;
  }
}

std::vector<double> JointFit::less(std::vector<double> values, const ElementTerms& terms) const {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] -= terms(seen_.links[i].pair);
  return values;
}

std::vector<double> JointFit::at_links(const std::function<double(Index)>& value) const {
  std::vector<double> values(seen_.links.size());
  std::ranges::transform(seen_.links, values.begin(), value, &Link::at);
  return values;
}

void JointFit::find_water() {
  times_ = less(seen_.values, delays_);
  water_.emplace(pilot_.rays(), times_, negligible * crossing_);
}

/// One round: the image of what the terms and the water leave, then the terms of what it leaves.
ElementTerms JointFit::refit(const std::vector<double>& values, const ElementTerms& terms,
                             double (*trend)(double), double least) {
  std::vector<double> rest = less(values, terms);
  const bool is_time = trend == by_length;
  const WaterLine line =
      !is_time || sure_line(false) || sure_line(true) ? water_->fit(rest, trend) : WaterLine{};
  for (std::size_t i = 0; i < rest.size(); ++i) {
    rest[i] -= line.constant + line.slope * trend(seen_.links[i].length);
  }
  std::vector<double> known = rest;
  std::ranges::replace_if(
      known, [](double value) { return std::isnan(value); }, 0);
  std::vector<double> object =
      pilot_.explain(known, is_time ? (1 / fastest - 1) / speed_ - line.slope : -INFINITY);
  for (const Index row : water_->rows()) {
    if (std::abs(rest[row]) < clear * line.scatter) object[row] = 0;
  }
  const LinkValues residuals(seen_.links, [&](const Link& link) {
    const auto row = &link - seen_.links.data();
    return rest[row] - object[row] + terms(link.pair);
  });
  return ElementFit(geometry_, residuals, false).clear_terms(least, true);
}

bool JointFit::is_uniform(const WaterLine& line) const {
  return line.scatter < most_speed_error * crossing_;
}

std::optional<WaterLine> JointFit::clear_offset(bool is_speed_known) const {
  const WaterLine level = water_->fit(times_, nullptr);
  const WaterLine sloped = water_->fit(times_, by_length);
  if (!is_uniform(sloped)) return {};
  if (is_speed_known && std::abs(level.constant) < least_offset * crossing_) return {};
  if (is_speed_known && is_clearly_level(*water_, times_)) return level;
  const bool is_water = !is_speed_known || std::abs(sloped.slope * speed_) < most_speed_error;
  if (is_water && std::abs(sloped.constant) > least_offset * crossing_ &&
      stands(sloped, water_->fit(times_, by_length, true)))
    return sloped;
  return {};
}

std::optional<WaterLine> JointFit::sure_line(bool is_speed_known) const {
  const double tolerance = harmless * crossing_;

  const WaterLine level = water_->fit(times_, nullptr);
  const WaterLine in_layer = water_->fit(times_, nullptr, true);
  const WaterLine sloped = water_->fit(times_, by_length);
  const WaterLine sloped_in_layer = water_->fit(times_, by_length, true);
  if (!is_uniform(sloped)) return {};
  if (is_speed_known && in_layer.error < tolerance && agrees(level, in_layer, tolerance) &&
      agrees(level, sloped, tolerance) && agrees(level, sloped_in_layer, clear * tolerance))
    return level;
  const bool is_water = !is_speed_known || std::abs(sloped.slope * speed_) < most_speed_error;
  if (is_water && sloped.error < tolerance && sloped_in_layer.error < unknown * crossing_ &&
      agrees(sloped, sloped_in_layer, tolerance))
    return sloped;
  return {};
}

double JointFit::clear_loss_offset(const std::function<double(Index)>& loss) const {
  const std::vector<double> losses = at_links(loss);
  const WaterLine level = water_->fit(losses, nullptr);
  return std::abs(level.constant) > least_decibels && is_clearly_level(*water_, losses)
             ? level.constant
             : 0;
}

std::pair<ElementTerms, WaterLine> JointFit::through_water(
    const std::function<double(Index)>& value, double least) {
  const auto logarithm = +[](double length) { return std::log(length); };
  const std::vector<double> values = at_links(value);
  ElementTerms terms;
  for (int round = 0; std::isfinite(least) && round < most_rounds; ++round) {
    const ElementTerms before = std::exchange(terms, refit(values, terms, logarithm, least));
    if (has_converged(before, terms)) break;
  }
  const WaterLine line = water_->fit(less(values, terms), logarithm);
  terms.constant = line.constant;
  return {std::move(terms), line};
}

}  // namespace recon
