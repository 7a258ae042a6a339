#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/runtime/portable.hpp"

namespace recon {

/// The processes that work on one job. This base is a single process; the program has one over MPI.
/// Every rank must make the same calls in the same order.
class Communicator {
 public:
  virtual ~Communicator() = default;

  [[nodiscard]] virtual int size() const { return 1; }
  [[nodiscard]] virtual int rank() const { return 0; }
  /// The same two among the ranks on this machine.
  [[nodiscard]] virtual int local_size() const { return 1; }
  [[nodiscard]] virtual int local_rank() const { return 0; }

  /// Replaces each value by its sum over all ranks.
  virtual void sum(std::span<float> /*values*/) {}
  virtual void sum(std::span<double> /*values*/) {}
  virtual void broadcast(std::span<std::byte> /*bytes*/, int /*from*/) {}

  /// Ends every rank at once with this exit status; a single process returns.
  virtual void abort(int /*status*/) {}

  /// Whether this rank is the one that speaks and writes.
  [[nodiscard]] bool is_root() const { return rank() == 0; }

  /// Where a rank's even part of `count` items starts. The next rank's start is its end.
  [[nodiscard]] Index first_of(Index count, int of_rank) const { return count * of_rank / size(); }

  double total(double value) {
    sum({&value, 1});
    return value;
  }

  /// Every rank's values, in the order of the ranks.
  template <class T>
  std::vector<T> concatenate(const std::vector<T>& own) {
    std::vector<double> counts(size());
    counts[rank()] = double(own.size());
    sum(counts);
    double all_counts = 0;
    for (const double count : counts) all_counts += count;
    std::vector<T> all;
    all.reserve(std::size_t(all_counts));
    for (int from = 0; from < size(); ++from) {
      const std::size_t first = all.size();
      if (from == rank()) all.insert(all.end(), own.begin(), own.end());
      all.resize(first + std::size_t(counts[from]));
      broadcast(std::as_writable_bytes(std::span(all).subspan(first)), from);
    }
    return all;
  }
};

inline Communicator& single_process() {
  static Communicator communicator;
  return communicator;
}

}  // namespace recon
