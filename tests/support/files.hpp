#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "io/hdf5/hdf5.hpp"

namespace recon::testing {

/// A fresh folder, removed with all it holds.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

  /// Creates a file and returns its path.
  std::filesystem::path write(const std::string& name, const std::string& content) const;
  /// The names in the folder, hidden ones too, sorted.
  [[nodiscard]] std::vector<std::string> names() const;

 private:
  std::filesystem::path path_;
};

std::string read_bytes(const std::filesystem::path& path);

/// A file of the repository.
std::filesystem::path source_file(const std::string& name);

/// A file under the folder that RECON_DATA names; empty when it is not there.
std::filesystem::path data_file(const std::string& name);

struct Outcome {
  int status = 0;  ///< 128 + N after signal N
  std::string out;
  std::string err;
};

/// Runs `recon ARGUMENTS` through the shell in `folder`, after shell text such as "ulimit -f 8;".
Outcome run_recon(const TempFolder& folder, const std::string& arguments,
                  const std::string& before = "");

/// The message of the InputError that `action` throws, or "no InputError".
std::string refusal(const std::function<void()>& action);

}  // namespace recon::testing

/// Declares `variable` as the path of a file under RECON_DATA, or skips the test.
#define RECON_REQUIRE_DATA(variable, name)                                \
  const std::filesystem::path variable = recon::testing::data_file(name); \
  if ((variable).empty()) GTEST_SKIP() << "set RECON_DATA to a folder that holds " << (name)
