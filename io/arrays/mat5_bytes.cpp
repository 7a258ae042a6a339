#include "io/arrays/mat5_bytes.hpp"

#include <algorithm>

namespace recon {

Mat5Bytes::Mat5Bytes(std::istream& file, Index size, bool compressed)
    : file_(file), left_(size), compressed_(compressed) {
  if (compressed && inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
}

Mat5Bytes::~Mat5Bytes() {
  if (compressed_) inflateEnd(&stream_);
}

bool Mat5Bytes::read(void* to, Index count) {
  position_ += count;
  if (!compressed_) return bool(file_.read(static_cast<char*>(to), count));
  stream_.next_out = static_cast<Bytef*>(to);
  stream_.avail_out = uInt(count);
  while (stream_.avail_out > 0 && status_ == Z_OK) {
    if (stream_.avail_in == 0) {
      left_ -= file_.read(packed_.data(), std::min(left_, std::ssize(packed_))).gcount();
      stream_.next_in = reinterpret_cast<Bytef*>(packed_.data());
      stream_.avail_in = uInt(file_.gcount());
    }
    status_ = inflate(&stream_, Z_NO_FLUSH);
  }
  return stream_.avail_out == 0;
}

bool Mat5Bytes::skip(Index count) {
  if (!compressed_ && count > std::ssize(skipped_)) {
    position_ += count;
    return bool(file_.seekg(count, std::ios::cur));
  }
  for (; count > 0; count -= std::ssize(skipped_)) {
    if (!read(skipped_.data(), std::min(count, std::ssize(skipped_)))) return false;
  }
  return true;
}

bool Mat5Bytes::finish() {
  if (compressed_) skip(std::ssize(skipped_));  // only padding is left
  return !compressed_ || status_ == Z_STREAM_END;
}

}  // namespace recon
