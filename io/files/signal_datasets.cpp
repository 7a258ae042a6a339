#include "io/files/signal_datasets.hpp"

#include "io/arrays/reordered_traces.hpp"
#include "io/arrays/size_limits.hpp"
#include "io/files/geometry_datasets.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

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

class DatasetSource final : public TraceSource {
 public:
  DatasetSource(hdf5::Dataset dataset, const TraceFormat& format)
      : dataset_(std::move(dataset)),
        format_(format),
        traces_(product(dataset_.shape()) / format.samples) {}

  [[nodiscard]] std::string name() const override { return dataset_.where(); }
  [[nodiscard]] TraceFormat format() const override { return format_; }
  [[nodiscard]] Index traces() const override { return traces_; }
  [[nodiscard]] bool is_concurrent() const override {
    return dataset_.is_concurrent(number_type(format_.type));
  }

  void read(Index first, Index count, void* samples) const override {
    dataset_.read_run(number_type(format_.type), samples, first * format_.samples,
                      count * format_.samples);
  }

 private:
  hdf5::Dataset dataset_;
  TraceFormat format_;
  Index traces_;
};

std::shared_ptr<const TraceSource> stream(const SharedArray& array, const Arrangement& order,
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
std::shared_ptr<const TraceSource> open_source(const Parts& parts, const char* key,
                                               const ScanGeometry& geometry,
                                               const TraceSource* object) {
  const Part* const part = parts.find(key);
  if (part == nullptr) return nullptr;
  if (const auto& source = part->traces) {
    const Index all = geometry.positions() * geometry.per_position();
    if (source->traces() == all ||
        (object != nullptr && source->traces() == geometry.per_position()))
      return source;
    throw InputError("{} has {} traces, but the geometry calls for {}; make them agree",
                     source->name(), source->traces(), all);
  }
  std::vector<Axis> axes =
      measurement_axes(geometry, object != nullptr ? Sharing::between_positions : Sharing::none);
  axes.push_back({"time", 2, INT64_MAX});
  const Arrangement order = part->arrange(axes, "the geometry calls for");
  if (order.lengths.back() > most_samples) {
    throw InputError("{} has traces of {} samples, over the limit of {}; shorten them",
                     part->where(), order.lengths.back(), most_samples);
  }
  const int samples = int(order.lengths.back());
  Part timed = *part;
  if (const Part* const time = parts.find("time"); time != nullptr && object == nullptr) {
    // These overrule the file's attributes, but not the config's own numbers.
    const TraceFormat timing = read_timing(*time, samples);
    timed.notes.numbers.insert(
        {{"sampling_rate", timing.sampling_rate}, {"start_time", timing.start_time}});
  }
  const TraceFormat fallback = object != nullptr ? object->format() : TraceFormat{};
  return stream(part->array, order, read_format(timed, samples, fallback));
}

void write_source(const hdf5::File& file, const char* name, const TraceSource& source,
                  const ScanGeometry& geometry) {
  const TraceFormat format = source.format();
  hdf5::Shape shape = geometry.shape();
  if (source.traces() < geometry.positions() * geometry.per_position()) shape.erase(shape.begin());
  shape.push_back(format.samples);
  const hdf5::Dataset dataset = file.create_dataset(name, number_type(format.type), shape);
  dataset.set_attribute("sampling_rate", format.sampling_rate);
  dataset.set_attribute("start_time", format.start_time);

  const Index batch = std::max<Index>(1, (16 << 20) / format.bytes());
  std::vector<std::byte> bytes(batch * format.bytes());
  for (Index first = 0; first < source.traces(); first += batch) {
    const Index count = std::min(batch, source.traces() - first);
    const Index piece = source.is_concurrent() ? 32 : count;
    source.share_out(ceil_div(count, piece), [&](Index task) {
      const Index from = task * piece;
      source.read(first + from, std::min(piece, count - from), &bytes[from * format.bytes()]);
    });
    dataset.write_run(number_type(format.type), bytes.data(), first * format.samples,
                      count * format.samples);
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
