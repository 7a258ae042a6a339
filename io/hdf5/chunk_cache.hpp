#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>

#include "kernels/runtime/array.hpp"

namespace recon::hdf5 {

/// Unpacked chunks, for threads that read through a dataset together. One that would have to wait
/// for another's chunk unpacks a later one meanwhile.
class ChunkCache {
 public:
  struct Chunk {
    Array<std::byte> bytes;  ///< empty when it cannot be unpacked
    Index unread = 0;        ///< values
    bool is_ready = false;
  };
  using Unpack = std::function<Chunk(Index number)>;

  /// Holds up to `capacity` of the `count` chunks, and works up to `ahead` of them in advance.
  ChunkCache(Unpack unpack, Index count, Index capacity, Index ahead)
      : unpack_(std::move(unpack)), capacity_(capacity), ahead_(ahead), is_begun_(count) {}

  /// The cache lets go of a chunk once all its values have been asked for.
  std::shared_ptr<const Chunk> take(Index number, Index values);

 private:
  using Lock = std::unique_lock<std::mutex>;
  /// Makes room by dropping the chunk that is farthest from `wanted`.
  std::shared_ptr<Chunk> load(Index number, Index wanted, Lock& lock);

  Unpack unpack_;
  Index capacity_;
  Index ahead_;
  std::vector<bool> is_begun_;
  std::map<Index, std::shared_ptr<Chunk>> held_;
  std::mutex mutex_;
  std::condition_variable loaded_;
};

}  // namespace recon::hdf5
