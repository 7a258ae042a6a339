#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/runtime/tasks.hpp"

namespace recon {

enum class SampleType { int16, float32 };

/// What all traces of a source share.
struct TraceFormat {
  int samples = 0;
  double sampling_rate = 0;  ///< Hz
  double start_time = 0;     ///< s, of the first sample
  SampleType type = SampleType::float32;

  [[nodiscard]] Index bytes() const { return Index{samples} * (type == SampleType::int16 ? 2 : 4); }
};

/// A-scans that need not fit in memory: one trace for each of the scan's measurements, in their
/// order. Consecutive traces of one emitter make a gather.
class TraceSource {
 public:
  virtual ~TraceSource() = default;

  /// Such as "scan.h5: /signals", to begin a message with.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual TraceFormat format() const = 0;
  [[nodiscard]] virtual Index traces() const = 0;

  /// Fills `samples`, of format().type, with `count` traces from `first` on. One that was not
  /// recorded is all zero or NaN. Most reads are of whole gathers, in ascending order. They may
  /// come from any thread, but never two at once, not even to two sources.
  virtual void read(Index first, Index count, void* samples) const = 0;

  /// Whether `read` may be called by several threads at once after all.
  [[nodiscard]] virtual bool is_concurrent() const { return false; }

  /// Runs reader(i) for 0 <= i < count, on as many threads as may read.
  void share_out(Index count, const std::function<void(Index)>& reader) const {
    if (is_concurrent()) return run_tasks(count, reader);
    for (Index i = 0; i < count; ++i) reader(i);
  }
};

/// The raw data of a scan.
struct Signals {
  std::shared_ptr<const TraceSource> object;
  /// The water shot, or null. It has the object's traces, or those of one position to serve for
  /// all.
  std::shared_ptr<const TraceSource> water;
  /// The coded excitation at the traces' rate, to compress them with; empty for a plain pulse.
  std::vector<double> excitation;
};

}  // namespace recon
