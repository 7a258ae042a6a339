#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace recon {

/// A failure while running: a full disk, a device fault.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

/// Bad usage, config or input. The message names what is wrong, where, and the cure.
class InputError : public Error {
 public:
  using Error::Error;
};

}  // namespace recon
