#pragma once

#include <filesystem>
#include <string>

#include "io/config/config.hpp"

// What an output tells of the files of its run. Folders are often named after patients, so it
// names none.

namespace recon {

struct Provenance {
  /// With bare file names, each different. An input that is a folder is called "folder".
  Config config;
  std::string checksums;  ///< a YAML comment for each input

  /// Reads the inputs, which takes up to a tenth of a second each.
  explicit Provenance(const Config& used);

  /// The config that a result stores.
  [[nodiscard]] std::string resolved(const Inversion& inversion) const {
    return checksums + resolved_config(config, inversion);
  }

  [[nodiscard]] std::string scan_name() const { return config.input.name().string(); }
};

/// Such as "1024 bytes, CRC-32 b70b4c26". A folder counts as its files, joined in the order of
/// their paths. Of over 256 MiB, only 256 evenly spaced pieces of 1 MiB are summed.
std::string describe_bytes(const std::filesystem::path& path);

}  // namespace recon
