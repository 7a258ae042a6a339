#pragma once

#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/portable.hpp"
#include "kernels/runtime/runtime.hpp"

namespace recon {

/// A block of plain values on one device. Move-only: every copy is spelled out.
template <class T>
class Array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Array() = default;

  /// Leaves the values uninitialised.
  Array(Device device, Index size) : device_(device), size_(size) {
    if (size > 0) data_ = static_cast<T*>(runtime(device).allocate(device.index, bytes()));
  }

  Array(Device device, std::span<const T> host) : Array(device, std::ssize(host)) { upload(host); }

  static Array zeros(Device device, Index size) {
    Array array(device, size);
    array.zero();
    return array;
  }

  /// Someone else's memory, which must outlive the array and is not freed with it.
  static Array borrow(Device device, T* data, Index size) {
    Array array;
    array.device_ = device;
    array.size_ = size;
    array.data_ = data;
    array.owned_ = false;
    return array;
  }

  Array(Array&& other) noexcept { swap(other); }
  Array& operator=(Array&& other) noexcept {
    Array(std::move(other)).swap(*this);
    return *this;
  }
  ~Array() {
    if (owned_ && data_ != nullptr) runtime(device_).release(device_.index, data_);
  }

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  /// An address on the device: for kernels, and for the host only when the device is the CPU.
  /// On OpenCL it is a buffer's handle, to which nothing may be added.
  [[nodiscard]] T* data() { return data_; }
  [[nodiscard]] const T* data() const { return data_; }

  void zero() {
    if (!empty()) runtime(device_).zero(device_.index, data_, bytes());
  }

  void upload(std::span<const T> host) {
    require_size(std::ssize(host));
    if (!empty()) runtime(device_).upload(device_.index, data_, host.data(), bytes());
  }

  void download(std::span<T> host) const {
    require_size(std::ssize(host));
    if (!empty()) runtime(device_).download(device_.index, host.data(), data_, 0, bytes());
  }

  [[nodiscard]] std::vector<T> to_host() const {
    std::vector<T> host(size_);
    download(host);
    return host;
  }

  /// One value, fetched to the host. It waits for the device, so keep it out of inner loops.
  [[nodiscard]] T fetch(Index at) const {
    T value;
    runtime(device_).download(device_.index, &value, data_, at * sizeof(T), sizeof(T));
    return value;
  }

  /// Overwrites this array with one of the same size on the same device.
  void assign(const Array& other) {
    require_size(other.size_);
    if (other.device_ != device_) throw Error("cannot assign an array from another device");
    if (!empty()) runtime(device_).copy(device_.index, data_, other.data_, bytes());
  }

  [[nodiscard]] Array clone() const {
    Array copy(device_, size_);
    copy.assign(*this);
    return copy;
  }

  void swap(Array& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
    std::swap(owned_, other.owned_);
  }

 private:
  void require_size(Index size) const {
    if (size != size_) throw Error("cannot copy between {} and {} values", size, size_);
  }

  Device device_;
  Index size_ = 0;
  T* data_ = nullptr;
  bool owned_ = true;
};

}  // namespace recon
