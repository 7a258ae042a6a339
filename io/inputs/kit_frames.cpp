#include <algorithm>
#include <complex>
#include <mutex>
#include <unsupported/Eigen/FFT>

#include "io/arrays/size_limits.hpp"
#include "io/inputs/kit.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/tasks.hpp"

namespace recon::kit {
namespace {

namespace fs = std::filesystem;

constexpr double start_time = 2e-6;
constexpr int undersampling = 3;
/// Early USCT II traces begin with the amplifier's setting.
constexpr Index samples_with_gain_word = 3001;
constexpr int most_frames_at_once = 8;

/// A sign, four bits of exponent and eleven of fraction.
float from_float16(float stored) {
  if (!(std::abs(stored) < 65536)) return NAN;
  const int bits = int(stored) & 0xffff;
  const int negative = bits >> 15;
  const int exponent = (bits >> 11) & 15;
  const int fraction = bits & 2047;
  if (exponent == 0) return float(fraction - 2048 * negative);
  return float((fraction + (negative != 0 ? -4096 : 2048)) * (1 << (exponent - 1)));
}

/// Undoes bandpass sampling: the stored spectrum is the alias of the band from fs/2 to fs.
void restore_band(const float* stored, int count, float* trace) {
  thread_local Eigen::FFT<float> fft;
  thread_local std::vector<std::complex<float>> spectrum;
  spectrum.assign(undersampling * count, 0);
  fft.fwd(spectrum.data(), stored, count);
  for (int k = 0; k < count; ++k) {
    spectrum[k] = k < count / 2 ? 0 : float(undersampling) * spectrum[k];
    if (k > 0) spectrum[undersampling * count - k] = std::conj(spectrum[k]);
  }
  fft.inv(trace, spectrum.data(), undersampling * count);
}

/// The A-scans of one file. They are its columns, or in some early files its rows.
struct Gather {
  std::shared_ptr<const ArrayFile> file;
  SharedArray scans;
  Index samples = 0;
  bool in_rows = false;

  explicit Gather(const fs::path& path)
      : file(open_arrays(path)), scans(require_array(*file, path, "AScans")) {
    if (scans->size() == 0) return;
    Shape shape = shown_shape(*scans);
    shape.resize(2, 1);
    const Index listed = std::max(require_array(*file, path, "TASIndices")->size(),
                                  require_array(*file, path, "receiverIndices")->size());
    in_rows = shape[0] == listed && shape[1] != listed;
    samples = shape[in_rows ? 1 : 0];
  }

  /// One trace after the other.
  [[nodiscard]] std::vector<float> values() const {
    std::vector<float> stored = scans->values<float>();
    if (!in_rows) return stored;
    const Index count = std::ssize(stored) / samples;
    std::vector<float> traces(stored.size());
    gather_rows(stored.data(), {count, samples}, {1, count}, 0, count, traces.data());
    return traces;
  }
};

class KitFrames final : public TraceSource {
 public:
  KitFrames(std::string name, std::vector<fs::path> frames, ModuleElements receivers,
            Encoding encoding)
      : name_(std::move(name)),
        files_(std::move(frames)),
        receivers_(std::move(receivers)),
        encoding_(encoding) {
    const fs::path& first = *std::ranges::find_if_not(files_, &fs::path::empty);
    const Gather gather(first);
    stored_samples_ = gather.samples;
    require_trace_length(*gather.scans, stored_samples_, encoding);
    format_ = {int(encoding.decoded_samples(stored_samples_)), sampling_rate, start_time};
    require_memory(2.0 * most_frames_at_once * double(receivers_.size() * format_.bytes()), name_);
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] TraceFormat format() const override { return format_; }
  [[nodiscard]] Index traces() const override { return std::ssize(files_) * receivers_.size(); }

  void read(Index first, Index count, void* samples) const override {
    const std::lock_guard lock(mutex_);
    auto* to = static_cast<float*>(samples);
    for (const Index end = first + count; first < end;) {
      const Index frame = first / receivers_.size();
      const Index receiver = first % receivers_.size();
      const Index run = std::min(end - first, receivers_.size() - receiver);
      const Index values = run * format_.samples;
      to = files_[frame].empty()
               ? std::fill_n(to, values, 0.0F)
               : std::copy_n(&fetch(frame)[receiver * format_.samples], values, to);
      first += run;
    }
  }

 private:
  /// Unpacking a file takes one thread, so a reader that goes in order gets several at a time.
  const std::vector<float>& fetch(Index frame) const {
    if (frame < first_held_ || frame >= first_held_ + held_) {
      // For MAT 7.3 the threads would only wait for the HDF5 library in turn.
      const auto is_parallel = [&](Index at) {
        return at < std::ssize(files_) && !files_[at].empty() &&
               array_format(files_[at]) == ArrayFormat::mat5;
      };
      const bool in_order = held_ > 0 && frame == first_held_ + held_ && is_parallel(frame);
      const Index most = in_order ? std::min(thread_count(), most_frames_at_once) : 1;
      Index count = 1;
      while (count < most && is_parallel(frame + count)) ++count;
      held_ = 0;
      run_tasks(count, [&](Index i) { decode(files_[frame + i], frames_[i]); });
      first_held_ = frame;
      held_ = count;
    }
    return frames_[frame - first_held_];
  }

  void decode(const fs::path& path, std::vector<float>& frame) const {
    frame.assign(receivers_.size() * format_.samples, 0);
    const Gather gather(path);
    const auto& file = gather.file;
    const SharedArray& scans = gather.scans;
    const Index columns = scans->size() / stored_samples_;
    if (scans->size() == 0) return;
    if (gather.samples != stored_samples_ || columns > receivers_.size()) {
      throw InputError("{} has the shape {}, but the experiment has {} samples and {} receivers",
                       scans->where(), hdf5::to_string(shown_shape(*scans)), stored_samples_,
                       receivers_.size());
    }
    const auto per_column = [&](const char* name) {
      std::vector<double> values = require_array(*file, path, name)->values<double>();
      if (values.size() == 1) values.resize(columns, double(values[0]));
      if (std::ssize(values) == columns) return values;
      throw InputError("{}: {} has {} values for {} columns of AScans; make them agree",
                       path.string(), name, values.size(), columns);
    };
    const std::vector modules = per_column("TASIndices");
    const std::vector elements = per_column("receiverIndices");
    const std::vector gains =
        file->find("Amplification") ? per_column("Amplification") : std::vector(columns, 1.0);
    std::vector<float> stored = gather.values();
    for (Index column = 0; column < columns; ++column) {
      const Index receiver = receivers_.find(modules[column], elements[column]);
      if (receiver < 0) {
        throw InputError(
            "{}: the geometry has no receiver {:g} in module {:g}; check input.geometry",
            path.string(), elements[column], modules[column]);
      }
      if (gains[column] == 0) continue;
      encoding_.decode(std::span(stored).subspan(column * stored_samples_, stored_samples_),
                       float(gains[column]), &frame[receiver * format_.samples]);
    }
  }

  std::string name_;
  std::vector<fs::path> files_;
  ModuleElements receivers_;
  Encoding encoding_;
  Index stored_samples_ = 0;
  TraceFormat format_;
  mutable std::mutex mutex_;  ///< two Python threads may share a scan
  mutable std::array<std::vector<float>, most_frames_at_once> frames_;
  mutable Index first_held_ = 0;
  mutable Index held_ = 0;
};

}  // namespace

Index Encoding::decoded_samples(Index stored) const {
  return (stored - Index(stored == samples_with_gain_word)) * (is_undersampled ? undersampling : 1);
}

void Encoding::decode(std::span<float> stored, float gain, float* trace) const {
  if (stored.size() == samples_with_gain_word) stored = stored.subspan(1);
  if (is_float16) std::ranges::transform(stored, stored.begin(), from_float16);
  for (float& value : stored) value /= gain;
  if (is_undersampled) return restore_band(stored.data(), int(stored.size()), trace);
  std::ranges::copy(stored, trace);
}

void require_trace_length(const StoredArray& traces, Index samples, Encoding encoding) {
  if (samples >= 2 && encoding.decoded_samples(samples) <= most_samples) return;
  throw InputError("{} must have a column of 2 to {} samples for each trace", traces.where(),
                   most_samples);
}

std::shared_ptr<const TraceSource> open_frames(std::string name, std::vector<fs::path> frames,
                                               ModuleElements receivers, Encoding encoding) {
  return std::make_shared<KitFrames>(std::move(name), std::move(frames), std::move(receivers),
                                     encoding);
}

}  // namespace recon::kit
