#pragma once

#include <filesystem>
#include <functional>
#include <vector>

namespace recon {

namespace hdf5 {
class File;
}

/// Whether recon wrote what is at this path.
using Recogniser = std::function<bool(const std::filesystem::path&)>;

/// Knows a file from OutputFile::write_hdf5 or encode_png.
bool is_own_hdf5_or_png(const std::filesystem::path& path);

/// One of the kinds of file that recon writes.
struct FileKind {
  const char* name;                               ///< such as "a result"
  bool (*matches)(const std::filesystem::path&);  ///< given a file that recon wrote
};

/// Up to `count` bytes from the start; none of anything but a file.
std::string first_bytes(const std::filesystem::path& path, std::size_t count);

/// A file or folder that appears whole or not at all. Construct it before any long work.
class OutputFile {
 public:
  /// InputError when `path` cannot be written, is one of `in_use` (the run's inputs and other
  /// outputs), or holds something that recon did not write.
  explicit OutputFile(std::filesystem::path path,
                      const std::vector<std::filesystem::path>& in_use = {},
                      Recogniser is_own = is_own_hdf5_or_png);

  /// The same output, which replaces only a file of this kind; InputError if another is there.
  [[nodiscard]] OutputFile of_kind(const FileKind& kind) const;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// Lets `fill` write a hidden file or folder beside the output, then renames that. `fill` throws
  /// on any failure, which leaves an earlier output as it was. Missing folders are created.
  void write(const std::function<void(const std::filesystem::path& partial)>& fill) const;

  void write_hdf5(const std::function<void(const hdf5::File&)>& fill) const;
  void write_bytes(std::string_view bytes) const { write_pieces({bytes}); }
  void write_pieces(const std::vector<std::string_view>& pieces) const;

 private:
  void require_replaceable() const;

  std::filesystem::path path_;
  Recogniser is_own_;
  const FileKind* kind_ = nullptr;
  std::filesystem::path target_;  ///< with links followed, so that they stay links
};

}  // namespace recon
