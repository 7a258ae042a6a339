#include "io/outputs/seal.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <memory>

namespace recon {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view label = "crc32=";

uLong extended(uLong sum, std::string_view bytes) {
  return bytes.empty() ? sum
                       : crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string seal_of(uLong sum) { return fmt::format("{}{:08x}", label, sum); }

}  // namespace

void seal(std::string& start, std::string_view rest) {
  start.replace(start.find(blank_seal), blank_seal.size(),
                seal_of(extended(extended(0, start), rest)));
}

bool is_unedited(const fs::path& path) {
  if (fs::is_directory(path)) return std::all_of(fs::directory_iterator(path), {}, is_unedited);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::string bytes;
  const auto read_more = [&] {
    bytes.resize(1 << 20);
    bytes.resize(file ? gzfread(bytes.data(), 1, bytes.size(), file.get()) : 0);
  };
  read_more();
  const std::size_t at = bytes.find(label);
  if (at == std::string::npos) return false;
  const std::string stated = bytes.substr(at, blank_seal.size());
  bytes.replace(at, blank_seal.size(), blank_seal);
  uLong sum = 0;
  for (; !bytes.empty(); read_more()) sum = extended(sum, bytes);
  return stated == seal_of(sum);
}

}  // namespace recon
