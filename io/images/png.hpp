#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace recon {

/// The pixels of a PNG: rows from the top, the channels of a pixel side by side.
struct Picture {
  int width = 0;
  int height = 0;
  int channels = 1;                 ///< grey, grey and alpha, RGB or RGBA
  int bits = 8;                     ///< 8 or 16; a 16-bit sample is two bytes in the host's order
  std::vector<std::uint8_t> bytes;  ///< width × height × channels samples
  std::map<std::string, std::string> text;           ///< keyword to UTF-8 text
  std::vector<std::array<std::uint8_t, 3>> palette;  ///< for writing one channel in colour
};

/// Palettes become RGB (grey if every entry is), transparency becomes alpha, and 1, 2 and 4 bits
/// are stretched to 8. Samples are returned as stored, without gamma correction.
Picture read_png(const std::filesystem::path& path);

std::map<std::string, std::string> read_png_text(const std::filesystem::path& path);

/// The bytes of a PNG file, with the picture's text and the entry Software=recon.
std::string encode_png(const Picture& picture);

/// False too when the file is not a readable PNG.
bool png_written_by_recon(const std::filesystem::path& path);

}  // namespace recon
