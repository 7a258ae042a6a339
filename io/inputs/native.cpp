// Recon's own scan file, and any other file of arrays as far as it uses the same names.

#include "io/inputs/input_formats.hpp"
#include "io/job/version.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

Parts parts_by_name(const ArrayFile& file, bool is_hdf5, const Input& input) {
  Parts parts;
  if (is_hdf5) parts.unit_place = "the `units` attribute";
  for (const PartKind& kind : part_kinds()) {
    // A foreign file may use such a name for something else, and `time` most of all.
    const auto mapped = input.parts.find(kind.key);
    if (mapped != input.parts.end() && !mapped->second.name.empty()) continue;
    if (std::string_view(kind.key) == "time") continue;
    if (SharedArray array = file.find(is_hdf5 ? kind.dataset() : kind.key)) {
      parts.set(kind.key, {.array = std::move(array), .native = is_hdf5});
    }
  }
  const auto has = [&](const char* key) { return parts.find(key) != nullptr; };
  if (!has("emitters") || !has("receivers") || !(has("tof") || has("delay") || has("signals")))
    parts.contents = "; " + describe_contents(file);
  return parts;
}

}  // namespace

void require_known_version(const hdf5::File& file) {
  const double version = file.number_attribute("format_version").value_or(1);
  if (!(version <= format_version)) {
    throw InputError("{}: format_version is {:g}, but this release reads up to {}; update recon",
                     file.where(), version, format_version);
  }
}

Parts native_parts(const hdf5::File& file) {
  require_known_version(file);
  Parts parts = parts_by_name(*arrays_in(file), true, {});
  parts.name = file.where();
  return parts;
}

std::optional<Parts> read_native(const InputFile& source) {
  if (!source.arrays) return {};
  const bool is_hdf5 = source.format == ArrayFormat::hdf5;
  if (is_hdf5) require_known_version(hdf5::File::open(source.file));
  return parts_by_name(*source.arrays, is_hdf5, *source.input);
}

}  // namespace recon
