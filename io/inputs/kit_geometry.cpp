#include <cmath>

#include "io/inputs/kit.hpp"
#include "io/text/text.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace kit {
namespace {

ModuleElements read_elements(const ArrayFile& file, const char* field) {
  ModuleElements elements;
  for (int module = 1;; ++module) {
    const Part table{.array = file.find(fmt::format("TASElements({}).{}", module, field)),
                     .native = true};
    if (!table.array) return elements;
    const Arrangement order = table.arrange({{"element"}, Axis::of("coordinate", 3)}, "KIT's are");
    const std::vector<double> values = table.read<double>(order, Quantity::length);
    elements.coordinates.insert(elements.coordinates.end(), values.begin(), values.end());
    elements.starts.push_back(elements.size() + order.lengths[0]);
  }
}

}  // namespace

Index ModuleElements::find(double module, double element) const {
  if (!(module >= 1 && module < double(starts.size()) && element >= 1)) return -1;
  const auto at = std::size_t(module);
  const bool whole = module == std::floor(module) && element == std::floor(element);
  if (!whole || element > double(starts[at] - starts[at - 1])) return -1;
  return starts[at - 1] + Index(element) - 1;
}

void Geometry::add_to(Parts& parts, const std::string& file) const {
  parts.set("emitters", table_of_points(file + ": the emitters", emitters.coordinates, 3, "m"));
  parts.set("receivers", table_of_points(file + ": the receivers", receivers.coordinates, 3, "m"));
}

std::optional<Geometry> read_geometry(const ArrayFile& file, const std::string& name) {
  if (const ModuleElements both = read_elements(file, "transducerPositions"); both.size() > 0) {
    return Geometry{both, both, true};
  }
  Geometry geometry{read_elements(file, "emitterPositions"),
                    read_elements(file, "receiverPositions")};
  if (geometry.emitters.size() == 0) return {};
  if (geometry.receivers.size() == 0) {
    throw InputError("{}: TASElements has emitterPositions but no receiverPositions; add them",
                     name);
  }
  return geometry;
}

}  // namespace kit

std::optional<Parts> read_kit_geometry(const InputFile& source) {
  const std::string name = source.file.string();
  const auto geometry = source.arrays ? kit::read_geometry(*source.arrays, name) : std::nullopt;
  if (!geometry) return {};
  Parts parts;
  geometry->add_to(parts, name);
  parts.contents = "; this is a KIT geometry, which goes under input.geometry beside a folder";
  return parts;
}

}  // namespace recon
