#pragma once

#include <cmath>

#include "kernels/runtime/portable.hpp"

namespace recon {

template <class T>
struct Vec3 {
  T x{};
  T y{};
  T z{};

  // Selecting, unlike indexing an array, keeps the vector in a GPU's registers.
  RECON_KERNEL constexpr T operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  RECON_KERNEL constexpr T& at(int axis) { return axis == 0 ? x : axis == 1 ? y : z; }

  friend bool operator==(const Vec3&, const Vec3&) = default;
  friend RECON_KERNEL Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
  friend RECON_KERNEL Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
  friend RECON_KERNEL Vec3 operator*(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
  friend RECON_KERNEL Vec3 operator/(Vec3 a, Vec3 b) { return {a.x / b.x, a.y / b.y, a.z / b.z}; }
  friend RECON_KERNEL Vec3 operator*(T k, Vec3 a) { return {k * a.x, k * a.y, k * a.z}; }
  friend RECON_KERNEL T dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
  friend RECON_KERNEL T norm(Vec3 a) { return std::sqrt(dot(a, a)); }
};

/// A position or a displacement in metres. In 2D, z is 0.
using Point = Vec3<double>;

/// Voxels along x, y and z. In memory x runs fastest.
using Extent = Vec3<int>;

RECON_KERNEL constexpr Index volume(Extent size) { return Index{size.x} * size.y * size.z; }

}  // namespace recon
