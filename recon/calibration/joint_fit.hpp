#pragma once

#include "recon/calibration/element_fit.hpp"
#include "recon/calibration/pilot_image.hpp"
#include "recon/calibration/water_rays.hpp"

namespace recon {

/// Fits times together with an image x, as seismology fits station statics:
///
///     time = time zero + slowness · length + emitter's delay + receiver's delay + ∫ x
///
/// A constant looks just like a layer at the image's rim, so only rays that miss the object can fix
/// it. The elements' delays come from all rays, as what the image leaves of them.
class JointFit {
 public:
  /// `excesses` are one slice's times less those at `speed`.
  JointFit(const ScanGeometry& geometry, LinkValues excesses, double speed, bool with_delays);

  /// Empty unless the data clearly show some.
  [[nodiscard]] const ElementTerms& delays() const { return delays_; }

  /// For times that should have no constant: the water's line, if it clearly has one.
  [[nodiscard]] std::optional<WaterLine> clear_offset(bool is_speed_known) const;

  /// For times of unknown origin: the water's line, unless the data leave it in doubt.
  [[nodiscard]] std::optional<WaterLine> sure_line(bool is_speed_known) const;

  /// For losses against a water shot, by measurement: what all rays share, if they clearly do.
  [[nodiscard]] double clear_loss_offset(const ValueAt& loss) const;

  /// For values on no scale of their own, such as levels in dB: what the elements give through
  /// water, with its slope by the logarithm of the length. The line's error is infinite if unknown.
  std::pair<ElementTerms, WaterLine> through_water(const ValueAt& value, double least);

 private:
  [[nodiscard]] std::vector<double> less(std::vector<double> values,
                                         const ElementTerms& terms) const;
  void find_water();
  void alternate(const std::vector<double>& values, double (*trend)(double), double least,
                 ElementTerms& terms);

  const ScanGeometry& geometry_;
  LinkValues seen_;
  double speed_;
  double crossing_;  ///< s, the time along a typical ray
  PilotImage pilot_;
  ElementTerms delays_;
  WaterRays water_;
  WaterLines lines_;  ///< of the excesses less those delays
};

/// The links with a finite value: of a stack, those of the slice that is most like water.
LinkValues links_to_fit(const ScanGeometry& geometry, const ValueAt& value);

}  // namespace recon
