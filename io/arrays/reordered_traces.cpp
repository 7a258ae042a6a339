#include "io/arrays/reordered_traces.hpp"

#include <algorithm>
#include <mutex>

namespace recon {
namespace {

class ReorderedTraces final : public TraceSource {
 public:
  ReorderedTraces(SharedArray array, Arrangement order, const TraceFormat& format, Index bytes)
      : array_(std::move(array)),
        order_(std::move(order)),
        format_(format),
        most_traces_(std::max<Index>(1, bytes / format.bytes())) {}

  [[nodiscard]] std::string name() const override { return array_->where(); }
  [[nodiscard]] TraceFormat format() const override { return format_; }
  [[nodiscard]] Index traces() const override { return product(order_.lengths) / format_.samples; }

  void read(Index first, Index count, void* samples) const override {
    const std::lock_guard lock(mutex_);
    if (format_.type == SampleType::int16)
      return copy(first, count, static_cast<std::int16_t*>(samples));
    copy(first, count, static_cast<float*>(samples));
  }

 private:
  template <class T>
  void copy(Index first, Index count, T* to) const {
    for (const Index end = first + count; first < end;) {
      if (first < block_start_ || first >= block_end_) load_around(first);
      const Index run = std::min(end, block_end_) - first;
      gather_rows(reinterpret_cast<const T*>(block_.data()), lengths_, strides_,
                  first - block_start_, run, to);
      to += run * format_.samples;
      first += run;
    }
  }

  /// A block is a box of the stored array that makes a run of traces.
  void load_around(Index trace) const {
    Slab slab = array_->whole();
    lengths_ = order_.lengths;
    block_start_ = block_end_ = 0;
    Index start = 0;
    Index held = 1;
    Index stride = 1;
    for (std::size_t axis = lengths_.size() - 1; axis-- > 0; stride *= order_.lengths[axis]) {
      const Index whole = order_.lengths[axis];
      const Index step = held == stride ? std::clamp(most_traces_ / held, Index{1}, whole) : 1;
      const Index from = trace / stride % whole / step * step;
      lengths_[axis] = std::min(step, whole - from);
      held *= lengths_[axis];
      start += from * stride;
      if (const int stored = order_.stored[axis]; stored >= 0) {
        slab.start[stored] = from;
        slab.count[stored] = lengths_[axis];
      }
    }
    block_.resize(held * format_.bytes());
    array_->read(number_type(format_.type), block_.data(), slab);
    strides_ = order_.strides(slab.count);
    block_start_ = start;
    block_end_ = start + held;
  }

  SharedArray array_;
  Arrangement order_;
  TraceFormat format_;
  Index most_traces_;
  mutable std::mutex mutex_;              ///< two Python threads may share a scan
  mutable std::vector<std::byte> block_;  ///< in the order of storage
  mutable Shape lengths_;
  mutable Shape strides_;
  mutable Index block_start_ = 0;
  mutable Index block_end_ = 0;
};

}  // namespace

std::shared_ptr<const TraceSource> reordered_traces(SharedArray array, Arrangement order,
                                                    const TraceFormat& format, Index block_bytes) {
  return std::make_shared<ReorderedTraces>(std::move(array), std::move(order), format, block_bytes);
}

hdf5::NumberType number_type(SampleType type) {
  return type == SampleType::int16 ? hdf5::number_type<std::int16_t> : hdf5::number_type<float>;
}

}  // namespace recon
