#pragma once

#include <filesystem>
#include <string>
#include <string_view>

// A checksum within a file's own header, which tells whether anyone has edited the file.

namespace recon {

/// A writer puts this in a text field within the first kilobyte.
inline constexpr std::string_view blank_seal = "crc32=00000000";

/// Fills in the blank seal, for a file that holds `start` and then `rest`.
void seal(std::string& start, std::string_view rest = {});

/// Whether a file, gzipped or not, or every file of a folder, is still as it was sealed.
bool is_unedited(const std::filesystem::path& path);

}  // namespace recon
