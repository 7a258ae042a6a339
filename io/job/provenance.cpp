#include "io/job/provenance.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>

namespace recon {
namespace {

namespace fs = std::filesystem;

constexpr Index piece_bytes = 1 << 20;
constexpr Index most_pieces = 256;

/// A file, or those of a folder one after the other.
class JoinedFiles {
 public:
  explicit JoinedFiles(const fs::path& path) {
    std::set<fs::path> files{path};
    std::error_code error;
    for (fs::recursive_directory_iterator at(path, error), end; at != end; at.increment(error))
      files.insert(*at);
    for (const fs::path& file : files) {
      const auto size = Index(fs::file_size(file, error));
      if (!error && size > 0) by_end_[size_ += size] = {file, size};
    }
  }

  [[nodiscard]] Index size() const { return size_; }

  /// Extends a CRC-32 by up to `piece_bytes` from `first` on.
  uLong add_piece(uLong sum, Index first) {
    const Index last = std::min(size_, first + piece_bytes);
    while (first < last) {
      const auto& [end, entry] = *by_end_.upper_bound(first);
      buffer_.resize(std::min(end, last) - first);
      std::ifstream file(entry.first, std::ios::binary);
      file.seekg(first - (end - entry.second)).read(buffer_.data(), std::ssize(buffer_));
      sum = crc32_z(sum, reinterpret_cast<const Bytef*>(buffer_.data()), file.gcount());
      first += std::ssize(buffer_);
    }
    return sum;
  }

 private:
  std::map<Index, std::pair<fs::path, Index>> by_end_;  ///< each file and its size
  Index size_ = 0;
  std::vector<char> buffer_;
};

/// Gives each file a bare name of its own.
class BareNames {
 public:
  /// Whether this file is new.
  bool shorten(fs::path& path, const fs::path& wanted) {
    const auto [entry, is_new] = names_.try_emplace(fs::absolute(path).lexically_normal(), wanted);
    for (int number = 2; is_new && !taken_.insert(entry->second).second; ++number)
      entry->second = fmt::format("{}-{}", number, wanted.string());
    path = entry->second;
    return is_new;
  }

 private:
  std::map<fs::path, fs::path> names_;
  std::set<fs::path> taken_;
};

}  // namespace

std::string describe_bytes(const fs::path& path) {
  JoinedFiles files(path);
  const Index pieces = ceil_div(files.size(), piece_bytes);
  const bool is_sampled = pieces > most_pieces;
  uLong sum = 0;
  for (Index i = 0; i < std::min(pieces, most_pieces); ++i) {
    sum = files.add_piece(
        sum, is_sampled ? i * (files.size() - piece_bytes) / (most_pieces - 1) : i * piece_bytes);
  }
  return fmt::format("{} bytes, {}CRC-32 {:08x}", files.size(), is_sampled ? "sampled " : "", sum);
}

Provenance::Provenance(const Config& used) : config(used) {
  BareNames names;
  const auto name_input = [&](fs::path& path) {
    if (path.empty()) return;
    const fs::path whole = path;
    if (names.shorten(path, fs::is_directory(whole) ? "folder" : whole.filename()))
      checksums += fmt::format("# {}: {}\n", yaml_string(path), describe_bytes(whole));
  };
  const auto name_output = [&](fs::path& path) {
    if (!path.empty()) names.shorten(path, path.filename());
  };
  config.file.clear();
  name_input(config.input.file);
  name_input(config.input.geometry);
  for (auto& entry : config.input.parts) name_input(entry.second.file);
  std::ranges::for_each(config.outputs, name_output);
  name_output(config.figure);
  name_output(config.report);
}

}  // namespace recon
