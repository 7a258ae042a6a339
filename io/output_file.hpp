#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "io/hdf5.hpp"

namespace recon {

/// A file that appears whole or not at all. Construct it before any long work.
/// It replaces only what recon wrote: a file from write_hdf5 or encode_png.
class OutputFile {
 public:
  /// InputError when `path` cannot be written, is one of `in_use` (the run's inputs and other
  /// outputs), or holds a file that recon did not write.
  explicit OutputFile(std::filesystem::path path,
                      const std::vector<std::filesystem::path>& in_use = {});

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Lets `fill` write a hidden file beside the output, then renames that. `fill` throws on any
  /// failure, which leaves an earlier output as it was. Missing folders are created.
  void write(const std::function<void(const std::filesystem::path& partial)>& fill) const;

  void write_hdf5(const std::function<void(const hdf5::File&)>& fill) const;
  void write_bytes(std::string_view bytes) const;

 private:
  void require_replaceable() const;

  std::filesystem::path path_;
  std::filesystem::path target_;  ///< with links followed, so that they stay links
};

}  // namespace recon
