#pragma once

#include <span>

#include "recon/picking/window_picker.hpp"

namespace recon {

/// Pairs that are picked together: whole gathers, unless one gather is too large.
struct Batch {
  static constexpr Index no_pair = -1;  ///< an empty row, which keeps stereo frames apart

  struct Trace {
    Index at;   ///< among the scan's measurements
    Index row;  ///< among the pairs × repeats windows
  };

  std::vector<Index> pairs;  ///< the measurement that gets each pick
  int repeats = 1;
  std::vector<Trace> traces;  ///< ascending
};

/// Cuts the measurements from `first` up to `last` into batches. A repeated pair is picked where it
/// first occurs.
class Batcher {
 public:
  using Choice = std::function<bool(Index)>;

  Batcher(const ScanGeometry& geometry, const PickPlan& plan, Index first, Index last,
          Choice is_wanted = {});

  /// False when none is left.
  bool next(Batch& batch);
  [[nodiscard]] Index position() const { return at_; }

 private:
  void chain_repeats();
  [[nodiscard]] Index next_repeat(Index at) const;

  const ScanGeometry& geometry_;
  Index capacity_;  ///< in windows
  int gap_;
  Index at_;
  Index last_;
  Choice is_wanted_;
  std::vector<std::int32_t> repeat_after_;  ///< within a position, or 0; empty without repeats
  std::vector<bool> is_repeat_;
};

/// One scan's windows of a batch, on the host.
class HostWindows {
 public:
  /// Reads the batch's traces and keeps the part of each around its pulse.
  void cut(const TraceSource& source, const ScanGeometry& geometry, const PickPlan& plan,
           const Batch& batch);

  [[nodiscard]] Windows upload(Device device, Index first, Index count) const;

 private:
  void cut_run(const TraceSource& source, std::span<const Batch::Trace> run);

  TraceFormat format_;
  int repeats_ = 1;
  Index row_bytes_ = 0;
  std::vector<std::byte> samples_;
  std::vector<Gate> gates_;
};

}  // namespace recon
