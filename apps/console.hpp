#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "apps/command.hpp"
#include "recon/core/observer.hpp"

namespace recon {

/// Puts warnings on stderr, and a progress bar too if that is a terminal.
class Console {
 public:
  Console() = default;
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { erase_bar(); }

  /// Valid while the console lives. `subject`, such as a file's name, begins each warning.
  Observer observer(const std::string& subject);

  void erase_bar();

 private:
  void show_bar(std::string_view stage, double fraction);

  std::chrono::steady_clock::time_point drawn_at_;
  bool drawn_ = false;
  std::string stage_;
  std::chrono::steady_clock::time_point stage_began_;
};

/// Prints each missed limit, and gives the exit status that follows.
ExitStatus report_limits(const std::vector<std::string>& missed);

}  // namespace recon
