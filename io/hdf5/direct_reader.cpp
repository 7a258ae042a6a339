#include "io/hdf5/direct_reader.hpp"

#include <hdf5.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "io/hdf5/library.hpp"
#include "kernels/runtime/tasks.hpp"

namespace recon::hdf5 {
namespace {

/// Stays in a core's cache.
constexpr Index piece_bytes = 512 << 10;

/// The default driver's; −1 for a file in memory.
int file_descriptor(hid_t dataset) {
  const hid_t file = H5Iget_file_id(dataset);
  const hid_t options = H5Fget_access_plist(file);
  void* handle = nullptr;
  if (H5Pget_driver(options) == H5FD_SEC2) H5Fget_vfd_handle(file, options, &handle);
  H5Pclose(options);
  H5Fclose(file);
  return handle != nullptr ? *static_cast<int*>(handle) : -1;
}

std::vector<H5Z_filter_t> filters_of(hid_t dataset) {
  const hid_t layout = H5Dget_create_plist(dataset);
  std::vector<H5Z_filter_t> filters(std::max(0, H5Pget_nfilters(layout)));
  for (unsigned i = 0; i < filters.size(); ++i)
    filters[i] = H5Pget_filter2(layout, i, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
  H5Pclose(layout);
  return filters;
}

/// False too if the chunk skipped one of the filters.
bool read_raw_chunk(hid_t dataset, const hsize_t* corner, Array<std::byte>& bytes) {
  std::uint32_t skipped = 0;
#if H5_VERS_MAJOR >= 2
  std::size_t size = bytes.size();
  const herr_t status = H5Dread_chunk2(dataset, H5P_DEFAULT, corner, &skipped, bytes.data(), &size);
#else
  const herr_t status = H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped, bytes.data());
#endif
  return status >= 0 && skipped == 0;
}

/// HDF5's shuffle stores all values' first bytes, then all their second bytes, and so on.
template <class T>
void unshuffle(const std::byte* __restrict from, Index count, std::byte* __restrict to) {
  for (Index i = 0; i < count; ++i) {
    for (std::size_t k = 0; k < sizeof(T); ++k) to[i * sizeof(T) + k] = from[k * count + i];
  }
}

}  // namespace

DirectReader::DirectReader(hid_t dataset, NumberType type, Shape shape, Shape chunk, Index band)
    : dataset_(dataset), stored_(type), shape_(std::move(shape)), chunk_(std::move(chunk)) {
  if (chunk_.empty()) {
    const haddr_t offset = H5Dget_offset(dataset);
    if (offset == HADDR_UNDEF || H5Dget_storage_size(dataset) == 0) return;
    descriptor_ = file_descriptor(dataset);
    offset_ = Index(offset);
    return;
  }
  const std::vector filters = filters_of(dataset);
  auto next = filters.begin();
  const auto accept = [&](H5Z_filter_t id) {
    return next != filters.end() && *next == id && (++next, true);
  };
  is_shuffled_ = accept(H5Z_FILTER_SHUFFLE);
  is_deflated_ = accept(H5Z_FILTER_DEFLATE);
  if (is_deflated_) accept(H5Z_FILTER_FLETCHER32);  // zlib checks a sum of its own
  if (next != filters.end() || (is_shuffled_ && !is_deflated_)) return;

  for (std::size_t axis = 0; axis < shape_.size(); ++axis)
    grid_.push_back(ceil_div(shape_[axis], chunk_[axis]));
  const Index bytes = product(chunk_) * stored_.bytes;
  const Index ahead = std::min<Index>(thread_count(), (128 << 20) / bytes);
  const Index capacity = std::max<Index>(1, std::min(2 * band, (1 << 30) / bytes) + 2 * ahead);
  cache_.emplace([this](Index number) { return unpack(number); }, product(grid_), capacity, ahead);
}

bool DirectReader::serves(NumberType type) const {
  return (descriptor_ >= 0 || cache_) &&
         (type == stored_ || type.is_float || type == number_type<std::int16_t>);
}

bool DirectReader::read(NumberType type, void* values, const Slab& slab) {
  if (!serves(type)) return false;
  auto* const to = static_cast<std::byte*>(values);
  const Index count = product(slab.count);
  std::atomic is_read = true;
  if (!cache_) {
    Shape last = slab.start;
    for (std::size_t axis = 0; axis < last.size(); ++axis) last[axis] += slab.count[axis] - 1;
    const Index first = flat_index(slab.start, shape_);
    if (flat_index(last, shape_) != first + count - 1) return false;
    const Index piece = piece_bytes / stored_.bytes;
    run_tasks(ceil_div(count, piece), [&](Index task) {
      const Index done = task * piece;
      if (!read_piece(type, to + done * type.bytes, first + done, std::min(piece, count - done)))
        is_read = false;
    });
    return is_read;
  }

  Shape touched(shape_.size());
  for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
    touched[axis] = ceil_div(slab.start[axis] + slab.count[axis], chunk_[axis]) -
                    slab.start[axis] / chunk_[axis];
  }
  // A large chunk is split among threads; those that find it being unpacked prefetch later ones.
  const Index shares = std::clamp<Index>(count * stored_.bytes / product(touched) / (32 << 10), 1,
                                         ceil_div<Index>(thread_count(), product(touched)));
  run_tasks(product(touched) * shares, [&](Index task) {
    Slab part{position_of(task / shares, touched), chunk_};
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const Index corner = (slab.start[axis] / chunk_[axis] + part.start[axis]) * chunk_[axis];
      part.start[axis] = std::max(corner, slab.start[axis]);
      part.count[axis] =
          std::min(corner + chunk_[axis], slab.start[axis] + slab.count[axis]) - part.start[axis];
    }
    const auto longest = std::ranges::max_element(part.count);
    const Index from = *longest * (task % shares) / shares;
    *longest = *longest * (task % shares + 1) / shares - from;
    part.start[longest - part.count.begin()] += from;
    if (*longest > 0 && is_read && !read_chunk(type, to, slab, part)) is_read = false;
  });
  return is_read;
}

bool DirectReader::read_piece(NumberType type, std::byte* values, Index first, Index count) const {
  const Index size = count * stored_.bytes;
  Array<std::byte> raw(cpu, type == stored_ ? 0 : size);
  if (pread(descriptor_, raw.empty() ? values : raw.data(), size,
            offset_ + first * stored_.bytes) != size)
    return false;
  if (!raw.empty()) converter(stored_, type)(raw.data(), count, values);
  return true;
}

/// `part` of `slab` lies in one chunk.
bool DirectReader::read_chunk(NumberType type, std::byte* values, const Slab& slab,
                              const Slab& part) {
  const std::size_t axes = shape_.size();
  Index number = 0;
  Index from = 0;
  Index to = 0;
  for (std::size_t axis = 0; axis < axes; ++axis) {
    number = number * grid_[axis] + part.start[axis] / chunk_[axis];
    from = from * chunk_[axis] + part.start[axis] % chunk_[axis];
    to = to * slab.count[axis] + part.start[axis] - slab.start[axis];
  }
  const auto chunk = cache_->take(number, product(part.count));
  if (chunk->bytes.empty()) return false;
  const Converter convert = converter(stored_, type);
  const Shape from_strides = strides_of(chunk_);
  const Shape to_strides = strides_of(slab.count);
  const Index rows = product(part.count) / part.count.back();
  for (Index row = 0; row < rows; ++row) {
    convert(
        chunk->bytes.data() + (from + row_offset(part.count, from_strides, row)) * stored_.bytes,
        part.count.back(), values + (to + row_offset(part.count, to_strides, row)) * type.bytes);
  }
  return true;
}

ChunkCache::Chunk DirectReader::unpack(Index number) {
  const Shape place = position_of(number, grid_);
  std::vector<hsize_t> corner(place.size());
  Index inside = 1;
  for (std::size_t axis = 0; axis < place.size(); ++axis) {
    corner[axis] = place[axis] * chunk_[axis];
    inside *= std::min<Index>(chunk_[axis], shape_[axis] - corner[axis]);
  }
  const Index count = product(chunk_);
  const hsize_t size = count * stored_.bytes;
  Array<std::byte> bytes;
  {
    const LibraryLock lock;
    hsize_t stored = 0;
    if (H5Dget_chunk_storage_size(dataset_, corner.data(), &stored) < 0) return {};
    if (is_deflated_ ? stored == 0 || stored > 2 * size + 64 : stored != size) return {};
    bytes = {cpu, Index(stored)};
    if (!read_raw_chunk(dataset_, corner.data(), bytes)) return {};
  }
  if (is_deflated_) {
    const Array<std::byte> packed = std::exchange(bytes, {cpu, Index(size)});
    uLongf got = size;
    if (uncompress(reinterpret_cast<Bytef*>(bytes.data()), &got,
                   reinterpret_cast<const Bytef*>(packed.data()), packed.size()) != Z_OK ||
        got != size)
      return {};
  }
  if (is_shuffled_ && stored_.bytes > 1) {
    const Array<std::byte> planes = std::exchange(bytes, {cpu, Index(size)});
    (stored_.bytes == 2   ? unshuffle<std::int16_t>
     : stored_.bytes == 4 ? unshuffle<float>
                          : unshuffle<double>)(planes.data(), count, bytes.data());
  }
  return {std::move(bytes), inside};
}

}  // namespace recon::hdf5
