#include <algorithm>
#include <fstream>

#include "io/arrays/mat5.hpp"
#include "io/arrays/mat5_bytes.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

constexpr Index batch = 1 << 16;  ///< values converted at a time

class StreamedArray final : public StoredArray {
 public:
  StreamedArray(Description description, const std::string& path, const Mat5Place& place)
      : StoredArray(std::move(description)), place_(place), file_(path, std::ios::binary) {}

  void read(NumberType to_type, void* values, const Slab& slab) const override {
    const Shape strides = strides_of(shape());
    const Index start = hdf5::flat_index(slab.start, shape());
    const Index count = product(slab.count);
    const Index run = slab.count == shape() ? count : slab.count.back();
    const int bytes = place_.type.bytes;
    std::vector<char> stored(std::min(count, batch) * bytes);
    for (Index done = 0; done < count; done += batch) {
      const Index size = std::min(batch, count - done);
      for (Index at = done; at < done + size;) {
        const Index piece = std::min(run - at % run, done + size - at);
        fetch(start + row_offset(slab.count, strides, at / run) + at % run, piece,
              &stored[(at - done) * bytes]);
        at += piece;
      }
      for (Index i = 0; place_.swapped && i < size; ++i) {
        std::ranges::reverse(std::span(&stored[i * bytes], bytes));
      }
      copy_slab(place_.type, stored.data(), {size}, to_type,
                static_cast<char*>(values) + done * to_type.bytes, {{0}, {size}});
    }
  }

 private:
  void fetch(Index first, Index count, char* to) const {
    const Index from = place_.header + first * place_.type.bytes;
    if (!bytes_ || bytes_->position() > from) {
      file_.clear();
      bytes_ =
          std::make_unique<Mat5Bytes>(file_.seekg(place_.start), place_.size, place_.compressed);
    }
    if (!bytes_->skip(from - bytes_->position()) || !bytes_->read(to, count * place_.type.bytes) ||
        (first + count == place_.count && !bytes_->finish())) {
      throw InputError("{} is cut short or damaged; copy or save it again", where());
    }
  }

  Mat5Place place_;
  mutable std::ifstream file_;
  mutable std::unique_ptr<Mat5Bytes> bytes_;  ///< kept, so that reading in order takes one pass
};

}  // namespace

SharedArray stream_mat5(StoredArray::Description description, const std::string& path,
                        const Mat5Place& place) {
  return std::make_shared<StreamedArray>(std::move(description), path, place);
}

}  // namespace recon
