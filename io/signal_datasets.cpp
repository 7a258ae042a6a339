#include "io/signal_datasets.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "io/arrays/reordered_traces.hpp"
#include "io/files/geometry_datasets.hpp"
#include "io/size_limits.hpp"
#include "kernels/cpu/tasks.hpp"
#include "kernels/device.hpp"
#include "kernels/error.hpp"

namespace recon {
namespace {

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

/// The rate and the start, from the time of every sample.
TraceFormat read_timing(const Part& part, int samples) {
  const std::vector<double> times = part.read_list(Quantity::time);
  const double step = (times.back() - times.front()) / (samples - 1);
  bool even = std::ssize(times) == samples && step > 0;
  for (int i = 0; even && i < samples; ++i)
    even = std::abs(times[i] - times[0] - i * step) < 0.05 * step;
  if (!even) {
    throw InputError("{} must rise in even steps, with a time for each of the {} samples",
                     part.where(), samples);
  }
  return {samples, 1 / step, times[0]};
}

/// What the part does not state is taken from `fallback`.
TraceFormat read_format(const Part& part, int samples, const TraceFormat& fallback) {
  const hdf5::NumberType type = part.array->type();
  const bool fits_int16 = !type.is_float && type.bytes <= (type.is_signed ? 2 : 1);
  const TraceFormat format{samples, part.number("sampling_rate").value_or(fallback.sampling_rate),
                           part.number("start_time").value_or(fallback.start_time),
                           fits_int16 ? SampleType::int16 : SampleType::float32};
  if (!(format.sampling_rate > 0) || std::isinf(format.sampling_rate)) {
    throw InputError(
        "{} needs a positive attribute `sampling_rate`; add it, in Hz, or set "
        "input.{}.sampling_rate",
        part.where(), part.key);
  }
  if (!std::isfinite(format.start_time)) {
    throw InputError("{}: the attribute `start_time` must be a time in seconds", part.where());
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

std::shared_ptr<const FrameSource> stream(const SharedArray& array, const Arrangement& order,
                                          const TraceFormat& format) {
  const bool time_last = order.stored.back() + 1 == std::ssize(array->shape());
  const hdf5::Dataset* const dataset = array->dataset();
  if (dataset != nullptr && time_last && order.is_plain())
    return std::make_shared<DatasetSource>(*dataset, format);
  // Otherwise each block may cost a pass over the whole array, so there should be few.
  const Index block = time_last && (dataset != nullptr || order.is_plain()) ? 32 << 20 : 256 << 20;
  return reordered_traces(array, order, format, std::min(block, Index(free_memory(cpu) / 16)));
}

/// `object` is null for the object's own signals.
std::shared_ptr<const FrameSource> open_source(const Parts& parts, const char* key,
                                               const ScanGeometry& geometry,
                                               const FrameSource* object) {
  const Part* const part = parts.find(key);
  if (part == nullptr) return nullptr;
  if (const auto& source = part->traces) {
    const Index all = geometry.shots() * geometry.per_shot();
    if (source->traces() == all || (object != nullptr && source->traces() == geometry.per_shot()))
      return source;
    throw InputError("{} has {} traces, but the geometry calls for {}; make them agree",
                     source->name(), source->traces(), all);
  }
  std::vector<Axis> axes =
      measurement_axes(geometry, object != nullptr ? Sharing::between_shots : Sharing::none);
  axes.push_back({"time", 2, INT64_MAX});
  const Arrangement order = part->arrange(axes, "the geometry calls for");
  if (order.lengths.back() > most_samples) {
    throw InputError("{} has traces of {} samples, over the limit of {}; shorten them",
                     part->where(), order.lengths.back(), most_samples);
  }
  const int samples = int(order.lengths.back());
  TraceFormat fallback = object != nullptr ? object->format() : TraceFormat{};
  if (const Part* const time = parts.find("time"); time != nullptr && object == nullptr)
    fallback = read_timing(*time, samples);
  return stream(part->array, order, read_format(*part, samples, fallback));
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

Signals open_signals(const Parts& parts, const ScanGeometry& geometry) {
  Signals signals{open_source(parts, "signals", geometry, nullptr)};
  if (!signals.object) return signals;
  signals.water = open_source(parts, "reference.signals", geometry, signals.object.get());
  if (const Part* const part = parts.find("excitation"))
    signals.excitation = part->read_list(Quantity::plain);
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
