#include "io/maps/volume.hpp"

#include "io/arrays/arrangement.hpp"

namespace recon {

Volume arranged(std::string where, const std::vector<float>& stored,
                const std::array<StoredAxis, 3>& axes) {
  Volume volume{std::move(where), {}, large_vector<float>(stored.size())};
  const float* first = stored.data();
  Shape lengths(3);
  Shape strides(3);
  for (int axis = 0; const auto [length, stride, descends] : axes) {
    volume.size.at(axis) = int(length);
    lengths[2 - axis] = length;
    strides[2 - axis++] = descends ? -stride : stride;
    if (descends) first += (length - 1) * stride;
  }
  gather_rows(first, lengths, strides, 0, lengths[0] * lengths[1], volume.values.data());
  return volume;
}

Axes even_axes(Extent size, Point spacing, Point first) {
  Axes axes{size.z > 1 ? 3 : 2};
  for (int axis = 0; axis < 3; ++axis) {
    for (int i = 0; i < size[axis]; ++i)
      axes.centres[axis].push_back(first[axis] + i * spacing[axis]);
  }
  return axes;
}

}  // namespace recon
