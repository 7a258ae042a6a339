#include "recon/scan/dead_elements.hpp"

#include <fmt/core.h>

namespace recon {
namespace {

using States = std::vector<std::uint8_t>;

/// Where elements both send and receive, half of the pairs are often left out on purpose. So a
/// role without data is dead only if the other is too, or if its slots hold impossible times.
std::vector<int> dead_in_role(const States& role, const States& other_role) {
  std::vector<int> dead;
  for (int element = 0; element < std::ssize(role); ++element) {
    const bool silent = (role[element] & (slot_distinct | slot_usable)) == slot_distinct;
    const bool works_otherwise = !other_role.empty() && (other_role[element] & slot_usable) != 0;
    if (silent && (!works_otherwise || (role[element] & slot_impossible) != 0)) {
      dead.push_back(element);
    }
  }
  return dead;
}

Index count_lost_pairs(const Layout& layout, const DeadElements& dead,
                       std::span<const std::uint8_t> states) {
  if (dead.emitters.empty() && dead.receivers.empty()) return 0;
  Index count = 0;
#pragma omp parallel for reduction(+ : count)
  for (Index slot = 0; slot < layout.geometry().per_position(); ++slot) {
    const Pair pair = layout.pair(slot);
    count +=
        Index(states[slot] != 0 && (std::ranges::binary_search(dead.emitters, pair.emitter) ||
                                    std::ranges::binary_search(dead.receivers, pair.receiver)));
  }
  return count;
}

std::string name_list(const char* noun, const std::vector<int>& numbers) {
  constexpr std::size_t most_shown = 40;
  std::string text = fmt::format("{}{}", noun, numbers.size() == 1 ? "" : "s");
  for (std::size_t i = 0; i < std::min(most_shown, numbers.size()); ++i) {
    text += fmt::format("{} {}", i == 0 ? "" : ",", numbers[i]);
  }
  if (numbers.size() > most_shown) text += fmt::format(", … ({} in all)", numbers.size());
  return text;
}

}  // namespace

DeadElements find_dead_elements(const Layout& layout, std::span<const std::uint8_t> states) {
  const ScanGeometry& geometry = layout.geometry();
  const Index per_position = geometry.per_position();
  States sending(geometry.emitters.size());
  States receiving(geometry.receivers.size());
  for (Index first = 0; first < layout.slots(); first += per_position) {
    for (Index i = 0; i < per_position; ++i) {
      const Pair pair = geometry.pair(i);
      sending[pair.emitter] |= states[first + i];
      receiving[pair.receiver] |= states[first + i];
    }
  }
  const bool shared = geometry.emitters == geometry.receivers;
  DeadElements dead{dead_in_role(sending, shared ? receiving : States{}),
                    dead_in_role(receiving, shared ? sending : States{})};
  dead.pairs = count_lost_pairs(layout, dead, states);
  return dead;
}

std::string name_elements(const DeadElements& dead, const ScanGeometry& geometry) {
  if (dead.emitters.empty())
    return dead.receivers.empty() ? "" : name_list("receiver", dead.receivers);
  if (dead.receivers.empty()) return name_list("emitter", dead.emitters);
  if (dead.emitters == dead.receivers && geometry.emitters == geometry.receivers) {
    return name_list("element", dead.emitters);
  }
  return name_list("emitter", dead.emitters) + " and " + name_list("receiver", dead.receivers);
}

}  // namespace recon
