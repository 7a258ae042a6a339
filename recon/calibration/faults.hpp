#pragma once

#include <span>
#include <string>

#include "kernels/signals/types.hpp"
#include "recon/geometry/links.hpp"
#include "recon/scan/dead_elements.hpp"

namespace recon {

enum Fault : std::uint8_t {
  fault_dead = 1,
  fault_noisy = 2,
  fault_clipped = 4,
  fault_reversed = 8,
  fault_misplaced = 16,
  negative_sign = 32,  ///< no fault: a pair's pulse is inverted if just one of its elements has it
};

inline constexpr int faults_left_out = fault_dead | fault_misplaced;

struct FaultKind {
  Fault fault;
  const char* name;
  const char* remedy;
};

inline constexpr FaultKind fault_kinds[] = {
    {fault_dead, "dead", "left out"},
    {fault_reversed, "reversed", "the polarity is allowed for"},
    {fault_noisy, "noisy", "given less weight"},
    {fault_clipped, "clipped", "used for times, but not for losses"},
    {fault_misplaced, "misplaced", "the times do not fit the stated position, so left out"},
};

struct Faults {
  std::vector<std::uint8_t> emitters;  ///< Fault bits
  std::vector<std::uint8_t> receivers;
  bool shot_inverted = false;  ///< all of the object's, against the water's

  /// The numbers of the elements with any of these faults.
  [[nodiscard]] DeadElements having(int faults) const;

  /// Whether the object's pulse has the opposite polarity to the one it was matched with.
  [[nodiscard]] bool is_inverted(Pair pair) const {
    return ((emitters[pair.emitter] ^ receivers[pair.receiver]) & negative_sign) != 0;
  }
  [[nodiscard]] bool leaves_out(Pair pair) const {
    return !emitters.empty() &&
           ((emitters[pair.emitter] | receivers[pair.receiver]) & faults_left_out) != 0;
  }
};

/// Judges each element by the mean over its traces, since one trace says little.
Faults find_faults(const ScanGeometry& geometry, std::span<const Link> links,
                   std::span<const TracePick> picks, bool has_water, double pulse_power);

/// Such as "elements 3, 17"; empty when none has the fault.
std::string name_faulty(const Faults& faults, Fault fault, const ScanGeometry& geometry);

/// Whether the trace held anything at all, if only noise.
inline bool is_recorded(const TracePick& pick) {
  return pick.noise > 0 || (pick.flags & pick_heard) != 0;
}

}  // namespace recon
