#pragma once

#include <complex>
#include <vector>

namespace recon {

/// What an emitter sends, from time zero on, limited to the band that a grid must carry.
class Pulse {
 public:
  /// InputError unless the samples are finite and not all zero.
  Pulse(std::vector<double> samples, double sampling_rate);

  /// exp(−τ²/2σ²)·sin(2πfτ), with τ = t − gaussian_latency·σ.
  static Pulse gaussian(double frequency, double bandwidth);

  /// Hz: the mean frequency of the energy.
  [[nodiscard]] double centre() const { return centre_; }
  /// Hz: 99.9% of the energy lies below it. The grid is made for this frequency.
  [[nodiscard]] double top() const { return top_; }
  /// Hz: the spectrum is tapered to nothing here.
  [[nodiscard]] double cutoff() const;

  /// s, of the samples.
  [[nodiscard]] double duration() const { return double(samples_.size()) / sampling_rate_; }
  /// s: how far the taper spreads the pulse beyond either end of its samples.
  [[nodiscard]] double ringing() const { return ringing_; }
  /// The largest magnitude of the samples.
  [[nodiscard]] double peak() const;

  /// ∫ pulse(t)·exp(−2πi·f·t) dt.
  [[nodiscard]] std::complex<double> spectrum(double frequency) const;

  struct Line {
    double frequency;  ///< Hz
    double energy;     ///< as a share of the whole
  };
  /// The energy in even steps of frequency up to top(), to weigh errors with.
  [[nodiscard]] std::vector<Line> band() const;

 private:
  [[nodiscard]] std::complex<double> transform(double frequency) const;
  void find_band();
  void find_ringing();

  std::vector<double> samples_;
  double sampling_rate_;
  double centre_ = 0;
  double top_ = 0;
  double ringing_ = 0;
};

/// From time zero to the centre of a Gaussian pulse, in standard deviations of its envelope.
inline constexpr double gaussian_latency = 4;

/// s: the standard deviation of the envelope. `bandwidth` is at half amplitude, over `frequency`.
double gaussian_width(double frequency, double bandwidth);

}  // namespace recon
