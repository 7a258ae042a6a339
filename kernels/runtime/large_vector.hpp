#pragma once

#include <cstddef>
#include <vector>

namespace recon {

/// Maps fresh memory on all threads, in huge pages where the system has them.
void prefault(void* memory, std::size_t bytes);

/// As std::vector<T>(size, value), without the page faults that are most of its time.
template <class T>
std::vector<T> large_vector(std::size_t size, T value = {}) {
  std::vector<T> values;
  values.reserve(size);
  prefault(values.data(), size * sizeof(T));
  values.resize(size, value);
  return values;
}

}  // namespace recon
