#include "io/arrays/arrangement.hpp"

#include <fmt/format.h>

#include <numeric>

namespace recon {

bool Arrangement::is_plain() const {
  std::vector<int> present = stored;
  std::erase(present, -1);
  return std::ranges::is_sorted(present);
}

Shape Arrangement::strides(const Shape& shape) const {
  const Shape all = strides_of(shape);
  Shape chosen;
  for (const int axis : stored) chosen.push_back(axis < 0 ? 0 : all[axis]);
  return chosen;
}

Shape shown_shape(const StoredArray& array) {
  const Shape& shape = array.shape();
  return array.is_reversed() ? Shape(shape.rbegin(), shape.rend()) : shape;
}

std::vector<Arrangement> arrangements(const StoredArray& array, const std::vector<Axis>& axes) {
  std::vector<int> shown;
  for (int axis = 0; axis < std::ssize(array.shape()); ++axis) {
    if (array.shape()[axis] != 1) shown.push_back(axis);
  }
  if (array.is_reversed()) std::ranges::reverse(shown);
  if (shown.size() > axes.size()) return {};

  std::vector<Arrangement> found;
  std::vector<int> order(axes.size());
  std::iota(order.begin(), order.end(), 0);
  do {
    Arrangement trial{Shape(axes.size(), 1), std::vector(axes.size(), -1)};
    for (std::size_t i = 0; i < shown.size(); ++i) {
      trial.stored[order[i]] = shown[i];
      trial.lengths[order[i]] = array.shape()[shown[i]];
      trial.names.push_back(axes[order[i]].name);
    }
    trial.as_listed = std::is_sorted(order.begin(), order.begin() + std::ssize(shown));
    const auto fits = [&](int at) {
      const Index length = trial.lengths[at];
      return (length >= axes[at].least && length <= axes[at].most) ||
             (length == 1 && axes[at].optional);
    };
    const auto same = [&](const Arrangement& other) { return other.stored == trial.stored; };
    if (std::ranges::all_of(order, fits) && std::ranges::none_of(found, same)) {
      found.push_back(std::move(trial));
    }
  } while (std::ranges::next_permutation(order).found);
  std::ranges::stable_sort(found, std::greater{}, &Arrangement::as_listed);
  return found;
}

std::string to_string(const std::vector<Axis>& axes) {
  std::vector<std::string> words;
  words.reserve(axes.size());
  for (const Axis& axis : axes) {
    words.push_back(axis.least == axis.most       ? std::to_string(axis.least)
                    : axis.least + 1 == axis.most ? fmt::format("{} or {}", axis.least, axis.most)
                                                  : axis.name);
  }
  return fmt::format("({})", fmt::join(words, ", "));
}

}  // namespace recon
