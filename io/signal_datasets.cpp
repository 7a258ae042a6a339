#include "io/signal_datasets.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "io/datasets.hpp"
#include "kernels/cpu/tasks.hpp"
#include "kernels/error.hpp"

namespace recon {
namespace {

hdf5::NumberType number_type(SampleType type) {
  return type == SampleType::int16 ? hdf5::number_type<std::int16_t> : hdf5::number_type<float>;
}

/// Calls transfer(slab, offset, traces) for the few boxes that make up a run of traces.
template <class Transfer>
void for_each_slab(const hdf5::Shape& shape, Index first, Index count, const Transfer& transfer) {
  const std::size_t time_axis = shape.size() - 1;
  for (Index done = 0; done < count;) {
    hdf5::Slab slab{hdf5::Shape(shape.size(), 0), hdf5::Shape(shape.size(), 1)};
    slab.count.back() = shape.back();
    Index traces = 1;
    Index rest = first + done;
    bool growing = true;
    for (std::size_t axis = time_axis; axis-- > 0; rest /= shape[axis]) {
      slab.start[axis] = rest % shape[axis];
      if (!growing) continue;
      slab.count[axis] =
          std::clamp((count - done) / traces, Index{1}, shape[axis] - slab.start[axis]);
      traces *= slab.count[axis];
      growing = slab.count[axis] == shape[axis];
    }
    transfer(slab, done, traces);
    done += traces;
  }
}

/// An attribute that the water shot may leave to the object's.
TraceFormat read_format(const hdf5::Dataset& dataset, const TraceFormat& fallback) {
  const hdf5::NumberType type = dataset.type();
  const bool fits_int16 = !type.is_float && type.bytes <= (type.is_signed ? 2 : 1);
  const TraceFormat format{
      int(dataset.shape().back()),
      dataset.number_attribute("sampling_rate").value_or(fallback.sampling_rate),
      dataset.number_attribute("start_time").value_or(fallback.start_time),
      fits_int16 ? SampleType::int16 : SampleType::float32};
  if (!(format.sampling_rate > 0) || std::isinf(format.sampling_rate)) {
    throw InputError("{} needs a positive attribute `sampling_rate`; add it, in Hz",
                     dataset.where());
  }
  if (!std::isfinite(format.start_time)) {
    throw InputError("{}: the attribute `start_time` must be a time in seconds", dataset.where());
  }
  return format;
}

/// The library reads on one thread only, so traces that are stored just as they are needed are
/// taken from the file directly, by all threads.
class DatasetSource final : public FrameSource {
 public:
  DatasetSource(const hdf5::Dataset& dataset, const TraceFormat& format)
      : dataset_(dataset), shape_(dataset.shape()), format_(format) {
    for (std::size_t axis = 0; axis + 1 < shape_.size(); ++axis) traces_ *= shape_[axis];
    if (const auto place = dataset.plain_bytes(number_type(format.type))) {
      descriptor_ = open(place->file.c_str(), O_RDONLY | O_CLOEXEC);
      offset_ = place->offset;
    }
  }
  DatasetSource(const DatasetSource&) = delete;
  DatasetSource& operator=(const DatasetSource&) = delete;
  ~DatasetSource() override {
    if (descriptor_ >= 0) close(descriptor_);
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] TraceFormat format() const override { return format_; }
  [[nodiscard]] Index traces() const override { return traces_; }
  [[nodiscard]] bool is_concurrent() const override { return descriptor_ >= 0; }

  void read(Index first, Index count, void* samples) const override {
    auto* const bytes = static_cast<std::byte*>(samples);
    if (is_concurrent()) return read_plain(first * format_.bytes(), count * format_.bytes(), bytes);
    for_each_slab(shape_, first, count, [&](const hdf5::Slab& slab, Index offset, Index traces) {
      dataset_.read(number_type(format_.type), bytes + offset * format_.bytes(),
                    traces * format_.samples, slab);
    });
  }

 private:
  void read_plain(Index from, Index size, std::byte* to) const {
    for (Index done = 0; done < size;) {
      const ssize_t got = pread(descriptor_, to + done, size - done, offset_ + from + done);
      if (got <= 0) {
        throw InputError("{}: cannot read: {}; check that it is a complete HDF5 file", name_,
                         got == 0 ? "the file ends early" : std::strerror(errno));
      }
      done += got;
    }
  }

  hdf5::Dataset dataset_;
  std::string name_ = dataset_.where();
  hdf5::Shape shape_;
  TraceFormat format_;
  Index traces_ = 1;
  int descriptor_ = -1;
  Index offset_ = 0;
};

/// `object` is null for the object's own signals.
std::shared_ptr<const FrameSource> open_source(const hdf5::File& file, const char* name,
                                               const ScanGeometry& geometry,
                                               const FrameSource* object) {
  if (!file.has(name)) return nullptr;
  const hdf5::Dataset dataset = file.streamed_dataset(name);
  const hdf5::Shape stored = dataset.shape();
  hdf5::Shape shape = geometry.shape();
  shape.push_back(stored.empty() ? 0 : stored.back());
  const hdf5::Shape one_shot(shape.begin() + int(geometry.has_shot_axis()), shape.end());
  if (object == nullptr || squeezed(stored) != squeezed(one_shot)) {
    require_shape(dataset, shape, "the geometry, with time as the last axis, calls for");
  }
  return std::make_shared<DatasetSource>(
      dataset, read_format(dataset, object != nullptr ? object->format() : TraceFormat{}));
}

void write_source(const hdf5::File& file, const char* name, const FrameSource& source,
                  const ScanGeometry& geometry) {
  const TraceFormat format = source.format();
  hdf5::Shape shape = geometry.shape();
  if (source.traces() < geometry.shots() * geometry.per_shot()) shape.erase(shape.begin());
  shape.push_back(format.samples);
  const hdf5::Dataset dataset = file.create_dataset(name, number_type(format.type), shape);
  dataset.set_attribute("sampling_rate", format.sampling_rate);
  dataset.set_attribute("start_time", format.start_time);

  const Index batch = std::max<Index>(1, (16 << 20) / format.bytes());
  std::vector<std::byte> bytes(batch * format.bytes());
  for (Index first = 0; first < source.traces(); first += batch) {
    const Index count = std::min(batch, source.traces() - first);
    const Index piece = source.is_concurrent() ? 32 : count;
    run_tasks(ceil_div(count, piece), [&](Index task) {
      const Index from = task * piece;
      source.read(first + from, std::min(piece, count - from), &bytes[from * format.bytes()]);
    });
    for_each_slab(shape, first, count, [&](const hdf5::Slab& slab, Index offset, Index traces) {
      dataset.write(number_type(format.type), &bytes[offset * format.bytes()],
                    traces * format.samples, slab);
    });
  }
}

}  // namespace

Signals open_signals(const hdf5::File& file, const ScanGeometry& geometry) {
  Signals signals{open_source(file, "/signals", geometry, nullptr)};
  if (!signals.object) return signals;
  signals.water = open_source(file, "/reference/signals", geometry, signals.object.get());
  if (file.has("/excitation")) signals.excitation = file.dataset("/excitation").read<double>();
  return signals;
}

void write_signals(const hdf5::File& file, const Signals& signals, const ScanGeometry& geometry) {
  if (signals.object) write_source(file, "/signals", *signals.object, geometry);
  if (signals.water) write_source(file, "/reference/signals", *signals.water, geometry);
  if (!signals.excitation.empty()) {
    file.write("/excitation", signals.excitation, {std::ssize(signals.excitation)});
  }
}

}  // namespace recon
