#pragma once

#include "kernels/runtime/array.hpp"
#include "recon/waves/pulse.hpp"

namespace recon {

/// The steps of a simulation, and the maps between their time and true time.
///
/// Leapfrog steps shift each frequency, in a way that does not depend on the medium. Shifting the
/// source's spectrum to match, and that of the records back, leaves no error of the time step at
/// all (the time-dispersion transforms of Koene et al. 2018). So the step is as long as stability
/// allows.
class TimeAxis {
 public:
  /// For true times up to `duration`, in traces that are then delayed by at most `slack` either
  /// way.
  TimeAxis(const Pulse& pulse, double time_step, double duration, double slack = 0);

  [[nodiscard]] int steps() const { return (records_ - 1) * stride_; }
  /// The field holds nothing that a record after every so many steps would miss.
  [[nodiscard]] int stride() const { return stride_; }
  /// The first is of the field at rest.
  [[nodiscard]] int records() const { return records_; }

  /// The source's strength before each step, for as long as it has any.
  [[nodiscard]] const std::vector<float>& source() const { return source_; }

  /// The true spectrum is held at (i + 1/2)·frequency_step(), for 0 <= i < frequencies().
  [[nodiscard]] int frequencies() const { return frequencies_; }
  [[nodiscard]] double frequency_step() const { return frequency_step_; }

  /// The weight of a record in the true spectrum at a frequency.
  [[nodiscard]] std::complex<double> analysis(int frequency, int record) const;
  /// The field at a true time is the real part of the sum of the spectrum times these.
  [[nodiscard]] std::complex<double> synthesis(double time, int frequency) const;

 private:
  [[nodiscard]] double hertz(int frequency) const { return (frequency + 0.5) * frequency_step_; }

  double time_step_;
  double lead_;  ///< s, by which the steps begin before time zero
  int stride_;
  int records_;
  int fading_records_;
  int frequencies_;
  double frequency_step_;
  std::vector<float> source_;
};

/// Turns records into traces in true time, on a device.
class TraceResampler {
 public:
  TraceResampler(Device device, const TimeAxis& axis, int samples, double sampling_rate);

  /// What one takes on its device.
  static double bytes(const TimeAxis& axis, int samples) {
    return 2 * sizeof(float) * double(axis.frequencies()) * (axis.records() + samples);
  }

  /// The row length of `records` for so many traces.
  static Index padded(Index traces);

  /// On the device, of one trace in `resample`, with its records.
  [[nodiscard]] double bytes_per_trace() const;

  /// From [record][padded trace] to [trace][sample] on the host, each trace later by its delay in
  /// s.
  [[nodiscard]] std::vector<float> resample(const Array<float>& records,
                                            std::span<const float> delays) const;

 private:
  struct Matrix {
    template <class Entry>
    Matrix(Device device, int row_count, int column_count, const Entry& entry);
    [[nodiscard]] Array<float> apply(const Array<float>& in, Index traces) const;

    int rows;
    int columns;
    Array<float> values;
  };

  int samples_;
  double frequency_step_;
  Matrix analysis_;
  Matrix synthesis_;
};

}  // namespace recon
