#pragma once

#include <optional>

#include "io/hdf5/chunk_cache.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recon::hdf5 {

/// The library reads, unpacks and converts on one thread. This does so on all, for the usual ways
/// to store numbers: in one piece, or in chunks that are plain or packed with gzip.
class DirectReader {
 public:
  /// `dataset` is the library's handle, which must stay open, and `type` is as in memory. `band`
  /// counts the chunks that reading in order has begun and not finished.
  DirectReader(std::int64_t dataset, NumberType type, Shape shape, Shape chunk, Index band);

  [[nodiscard]] bool serves(NumberType type) const;

  /// False if the caller must fall back on H5Dread, as for a missing or damaged chunk. Thread-safe.
  bool read(NumberType type, void* values, const Slab& slab);

 private:
  bool read_piece(NumberType type, std::byte* values, Index first, Index count) const;
  bool read_chunk(NumberType type, std::byte* values, const Slab& slab, const Slab& part);
  ChunkCache::Chunk unpack(Index number);

  std::int64_t dataset_;
  NumberType stored_;
  Shape shape_;

  int descriptor_ = -1;  ///< of the file, if the values are in one piece at `offset_`
  Index offset_ = 0;

  Shape chunk_;
  Shape grid_;  ///< chunks along each axis
  bool is_shuffled_ = false;
  bool is_deflated_ = false;
  std::optional<ChunkCache> cache_;
};

}  // namespace recon::hdf5
