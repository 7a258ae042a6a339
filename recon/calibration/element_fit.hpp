#pragma once

#include "recon/calibration/calibration.hpp"
#include "recon/geometry/links.hpp"

namespace recon {

/// Surface-consistent statics: value = constant + emitter's part + receiver's part + slope ·
/// length, fitted with Cauchy weights. An element with too few links to tell its part from theirs
/// gets none.
class ElementFit {
 public:
  ElementFit(const ScanGeometry& geometry, const LinkValues& seen, bool with_slope);

  /// Only the parts that no object could imitate, and no constant. An object adds about the same to
  /// neighbouring elements, or adds much in one direction and little in another; a channel does
  /// neither. If an image has already taken what it can explain, neighbours may share a part.
  /// Parts below `least` do no harm.
  [[nodiscard]] ElementTerms clear_terms(double least, bool after_image) const;

  /// Marks the elements whose part exceeds `large` and yet leaves their links unexplained.
  void mark_misplaced(double large, Faults& faults) const;

  ElementTerms terms;  ///< the parts are of mean zero
  double slope = 0;
  double scatter = 0;  ///< of what is left

 private:
  const ScanGeometry& geometry_;
  double links_;
  double spread_ = 0;                            ///< of the values themselves
  std::array<std::vector<double>, 2> scatters_;  ///< by role and element; NaN without a part
};

}  // namespace recon
