#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>

#include "kernels/runtime/array.hpp"

namespace recon {

/// Values of 0…255 without pattern; `shift` moves them along.
template <class T>
Array<T> noise(Device device, Index size, int shift = 0) {
  std::vector<T> values(size);
  for (std::uint64_t i = shift; T & value : values) {
    const std::uint64_t mixed = i++ * 0x9E3779B97F4A7C15;
    value = (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15 >> 56;
  }
  return {device, values};
}

/// Prints "name,milliseconds": the best of five rounds of about 10 ms, each sent without waiting.
struct ImagingTimer {
  Device device;
  std::string only;

  void operator()(const std::string& name, const std::function<void()>& action) const {
    if (name.find(only) == std::string::npos) return;
    const auto round = [&](int repeats) {
      const auto start = std::chrono::steady_clock::now();
      for (int k = 0; k < repeats; ++k) action();
      synchronize(device);
      return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                 .count() /
             repeats;
    };
    round(1);
    double best = round(1);
    const int repeats = 1 + 10 / best;
    for (int k = 0; k < 5; ++k) best = std::min(best, round(repeats));
    std::printf("%s,%.4f\n", name.c_str(), best);
  }
};

}  // namespace recon
