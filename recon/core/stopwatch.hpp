#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

namespace recon {

struct StageTime {
  std::string name;
  double seconds = 0;
};

/// Times stages that follow one another.
class Stopwatch {
 public:
  /// Ends a stage, which began when the one before it ended.
  void lap(std::string name) {
    const Clock::time_point now = Clock::now();
    stages_.push_back(
        {std::move(name), std::chrono::duration<double>(now - std::exchange(last_, now)).count()});
  }

  /// Moves the first `seconds` of the latest stage into a stage of their own.
  void split_off(std::string name, double seconds) {
    stages_.back().seconds -= seconds;
    stages_.insert(stages_.end() - 1, {std::move(name), seconds});
  }

  [[nodiscard]] const std::vector<StageTime>& stages() const { return stages_; }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
  std::vector<StageTime> stages_;
};

}  // namespace recon
