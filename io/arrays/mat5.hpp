#pragma once

#include <istream>

#include "io/arrays/array_file.hpp"

// MAT files of the versions 5 to 7.

namespace recon {

/// InputError in a build without matio.
std::shared_ptr<const ArrayFile> open_mat5(const std::filesystem::path& path);

/// Where the values of a numeric variable lie.
struct Mat5Place {
  Index start = 0;  ///< of the variable's bytes in the file
  Index size = 0;
  bool compressed = false;
  bool swapped = false;  ///< in the other byte order
  Index header = 0;      ///< unpacked bytes before the values
  Index count = 0;       ///< 0 for a variable of another kind
  NumberType type;       ///< as stored, which may be narrower than declared
  std::string object;  ///< the name of a MATLAB object, such as a table, which matio does not tell
};

/// matio trusts the sizes in a file, recurses without limit and reads past the end. This throws
/// InputError for a file that would trigger any of those, and otherwise locates each variable.
std::vector<Mat5Place> check_mat5_structure(std::istream& file, const std::string& name);

/// In place of matio's reading of parts, which starts to unpack afresh for each, and in version
/// 1.5.23 returns wrong values from arrays of four axes.
SharedArray stream_mat5(StoredArray::Description description, const std::string& path,
                        const Mat5Place& place);

}  // namespace recon
