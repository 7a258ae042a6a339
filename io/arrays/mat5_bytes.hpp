#pragma once

#include <zlib.h>

#include <array>
#include <istream>

#include "kernels/runtime/portable.hpp"

namespace recon {

/// The bytes of one variable of a MAT file, unpacked if they are compressed. It goes forwards only.
class Mat5Bytes {
 public:
  /// `size` bytes of `file`, from where that stands.
  Mat5Bytes(std::istream& file, Index size, bool compressed);
  Mat5Bytes(const Mat5Bytes&) = delete;
  Mat5Bytes& operator=(const Mat5Bytes&) = delete;
  ~Mat5Bytes();

  // Each is false when the bytes end first or are damaged.
  bool read(void* to, Index count);
  bool skip(Index count);
  /// Goes to the end, where compressed bytes have their checksum.
  bool finish();

  [[nodiscard]] Index position() const { return position_; }

 private:
  std::istream& file_;
  Index left_;
  Index position_ = 0;
  z_stream stream_{};
  int status_ = Z_OK;
  bool compressed_;
  std::array<char, 16384> packed_;
  std::array<char, 16384> skipped_;
};

}  // namespace recon
