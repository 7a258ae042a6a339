#pragma once

#include <optional>
#include <vector>

#include "imaging/filter_kernel.hpp"
#include "kernels/imaging/frames.hpp"

namespace recon {

/// What lies beyond the edge of a line `a b c`.
enum class Border {
  zero,       ///< 0 0 | a b c | 0 0
  replicate,  ///< a a | a b c | c c
  reflect,    ///< b a | a b c | c b
  wrap,       ///< b c | a b c | a b
};

struct FilterOptions {
  Border border = Border::reflect;
  bool correlate = false;  ///< leaves the kernel unflipped, as for matched filtering
  /// The tap that lies on the output pixel; by default number size / 2, counted from 0.
  std::optional<int> centre_column;
  std::optional<int> centre_row;
};

/// A kernel made ready for one device. Making it waits for the device; using it does not. A kernel
/// that is a column times a row is applied as those two, when that is faster.
class Filter {
 public:
  /// InputError for an empty kernel, or one whose taps are not finite floats.
  Filter(Device device, const FilterKernel& kernel, const FilterOptions& options = {});

  [[nodiscard]] bool is_separated() const { return passes_.size() == 2; }

 private:
  /// A correlation.
  struct Pass {
    int width;
    int height;
    int left;  ///< taps before the centre
    int above;
    std::vector<float> taps;
    Array<float> on_device;
  };

  void add_pass(const FilterKernel& kernel, int left, int above);
  void run(const Pass& pass, Frames in, float* out) const;

  Device device_;
  Border border_;
  std::vector<Pass> passes_;  ///< the whole kernel, or its column and then its row

  friend void convolve(const Frames& in, const Filter& filter, Array<float>& out);
};

/// Filters each frame into the start of `out`, which is another array on the same device.
void convolve(const Frames& in, const Filter& filter, Array<float>& out);

}  // namespace recon
