#include "io/hdf5/chunk_cache.hpp"

namespace recon::hdf5 {

std::shared_ptr<const ChunkCache::Chunk> ChunkCache::take(Index number, Index values) {
  Lock lock(mutex_);
  const auto found = held_.find(number);
  const std::shared_ptr<Chunk> chunk =
      found != held_.end() ? found->second : load(number, number, lock);
  while (!chunk->is_ready) {
    const Index last = std::min(number + ahead_, std::ssize(is_begun_) - 1);
    Index next = number;
    while (next <= last && is_begun_[next]) ++next;
    if (next <= last) {
      load(next, number, lock);
    } else {
      loaded_.wait(lock);
    }
  }
  if ((chunk->unread -= values) <= 0) held_.erase(number);
  return chunk;
}

std::shared_ptr<ChunkCache::Chunk> ChunkCache::load(Index number, Index wanted, Lock& lock) {
  if (std::ssize(held_) >= capacity_) {
    const Index lowest = held_.begin()->first;
    const Index highest = held_.rbegin()->first;
    held_.erase(wanted - lowest > highest - wanted ? lowest : highest);
  }
  is_begun_[number] = true;
  auto chunk = held_[number] = std::make_shared<Chunk>();
  lock.unlock();
  Chunk unpacked;
  try {
    unpacked = unpack_(number);
  } catch (const std::exception&) {
    unpacked = {};  // wake the waiting threads; H5Dread will report the failure
  }
  lock.lock();
  *chunk = std::move(unpacked);
  chunk->is_ready = true;
  loaded_.notify_all();
  return chunk;
}

}  // namespace recon::hdf5
