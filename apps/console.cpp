#include "apps/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace recon {
namespace {

/// Such as ", 3 min left". Nothing for the first two seconds, which foretell little.
std::string time_left(double elapsed, double fraction) {
  if (elapsed < 2 || fraction <= 0) return {};
  const double left = elapsed * (1 - fraction) / fraction;
  if (left < 100) return fmt::format(", {:.0f} s left", left);
  if (left < 6000) return fmt::format(", {:.0f} min left", left / 60);
  return fmt::format(", {:.1f} h left", left / 3600);
}

}  // namespace

Observer Console::observer(const std::string& subject) {
  Observer observer;
  if (isatty(STDERR_FILENO) != 0) {
    observer.progress = [this](std::string_view stage, double fraction) {
      show_bar(stage, fraction);
    };
  }
  observer.warn = [this, subject](const std::string& message) {
    erase_bar();
    fmt::print(stderr, "recon: warning: {}: {}\n", subject, message);
  };
  return observer;
}

void Console::show_bar(std::string_view stage, double fraction) {
  constexpr int width = 30;
  const auto now = std::chrono::steady_clock::now();
  if (std::exchange(stage_, stage) != stage) stage_began_ = now;
  if (drawn_ && now - drawn_at_ < std::chrono::milliseconds(80)) return;
  fraction = std::clamp(fraction, 0.0, 1.0);
  fmt::print(stderr, "\r[{:<{}}] {:3.0f}% {}{}\033[K", std::string(int(width * fraction), '='),
             width, 100 * fraction, stage,
             time_left(std::chrono::duration<double>(now - stage_began_).count(), fraction));
  drawn_at_ = now;
  drawn_ = true;
}

void Console::erase_bar() {
  if (drawn_) std::fputs("\r\033[K", stderr);
  drawn_ = false;
}

ExitStatus report_limits(const std::vector<std::string>& missed) {
  std::fflush(stdout);
  for (const std::string& sentence : missed) fmt::print(stderr, "recon: {}\n", sentence);
  return missed.empty() ? ExitStatus::done : ExitStatus::limit_missed;
}

}  // namespace recon
