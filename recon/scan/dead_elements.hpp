#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "recon/scan/layout.hpp"

namespace recon {

/// What one slot holds, over all slices: any of these bits.
enum SlotState : std::uint8_t {
  slot_distinct = 1,    ///< its elements are at two places
  slot_usable = 2,      ///< a time that can be right
  slot_impossible = 4,  ///< a number that cannot, such as a time of zero
};

/// Elements without one usable measurement, counted from 0.
struct DeadElements {
  std::vector<int> emitters;
  std::vector<int> receivers;
  Index pairs = 0;  ///< of distinct elements, at one position, that are lost with them
};

DeadElements find_dead_elements(const Layout& layout, std::span<const std::uint8_t> states);

/// Such as "element 3" or "emitters 1, 4 and receiver 7"; empty when there are none.
std::string name_elements(const DeadElements& dead, const ScanGeometry& geometry);

}  // namespace recon
