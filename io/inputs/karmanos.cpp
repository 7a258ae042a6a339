// Ring scans in the layout of the Karmanos Cancer Institute's data sets.

#include "io/inputs/input_formats.hpp"

namespace recon {

std::optional<Parts> read_karmanos(const InputFile& source) {
  const SharedArray signals = source.arrays ? source.arrays->find("full_dataset") : nullptr;
  const SharedArray ring = signals ? source.arrays->find("transducerPositionsXY") : nullptr;
  if (!ring) return {};
  Notes notes{.axes = {"emitter", "receiver", "time"}};
  if (signals->is_reversed()) notes.axes = {"time", "receiver", "emitter"};
  Parts parts;
  parts.set("emitters", {ring});
  parts.set("receivers", {ring});
  parts.set("signals", {signals, notes});
  if (const SharedArray time = source.arrays->find("time")) parts.set("time", {time});
  return parts;
}

}  // namespace recon
