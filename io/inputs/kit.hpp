#pragma once

#include "io/inputs/input_formats.hpp"

// The 3D USCT II and III scanners of the Karlsruhe Institute of Technology. Their elements sit in
// modules (TAS), and files count modules, elements and positions from 1.

namespace recon::kit {

/// The elements of all modules, one module after the other.
struct ModuleElements {
  std::vector<double> coordinates;
  std::vector<Index> starts{0};  ///< of each module, and the end of the last

  [[nodiscard]] Index size() const { return starts.back(); }
  /// Counted from 0; -1 when there is no such element.
  [[nodiscard]] Index find(double module, double element) const;
};

struct Geometry {
  ModuleElements emitters;
  ModuleElements receivers;
  bool is_usct3 = false;  ///< whose elements both send and receive

  void add_to(Parts& parts, const std::string& file) const;
};

/// Nothing when the file holds no TASElements.
std::optional<Geometry> read_geometry(const ArrayFile& file, const std::string& name);

struct Encoding {
  bool is_float16 = false;  ///< KIT's own kind, else plain integers
  bool is_undersampled = false;

  [[nodiscard]] Index decoded_samples(Index stored) const;
  /// Fills `trace` with that many samples, and spoils `stored`.
  void decode(std::span<float> stored, float gain, float* trace) const;
};

/// InputError unless traces of so many stored samples can be decoded.
void require_trace_length(const StoredArray& traces, Index samples, Encoding encoding);

inline constexpr double sampling_rate = 10e6;

/// The A-scans of an experiment. `frames` has a file for each emitter in each position, or an empty
/// path where there is none.
std::shared_ptr<const TraceSource> open_frames(std::string name,
                                               std::vector<std::filesystem::path> frames,
                                               ModuleElements receivers, Encoding encoding);

}  // namespace recon::kit
