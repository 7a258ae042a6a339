#pragma once

#include "io/config/input_config.hpp"
#include "io/files/scan_file.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {

/// A folder, and scans from the keys of an `input` section that is written there.
struct Inputs : ::testing::Test {
  [[nodiscard]] Input input(const std::string& keys) const {
    return read_input(Setting::load(folder.write("c.yaml", "input: {" + keys + "}"), {})["input"]);
  }
  [[nodiscard]] Scan read(const std::string& keys) const { return read_scan(input(keys)); }

  TempFolder folder;
};

}  // namespace recon::testing
