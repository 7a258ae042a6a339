// libFuzzer targets for recon's own parsers; RECON_FUZZ names one. Each must either succeed or
// throw an InputError. Run them with `./dev fuzz`.

#include <sys/mman.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "io/arrays/mat5.hpp"
#include "io/arrays/size_limits.hpp"
#include "io/config/input_config.hpp"
#include "io/images/png_scaling.hpp"
#include "io/text/text.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/tasks.hpp"

// In place of those that would bring in the devices and OpenMP. The linker ignores what is missing,
// so their names are qualified: a changed declaration then fails to compile.
void recon::require_memory(double bytes, std::string_view what, std::string_view /*cure*/) {
  if (bytes > 1e9) throw InputError("{} is too large", what);
}
void recon::run_tasks(Index count, const std::function<void(Index)>& task) {
  for (Index i = 0; i < count; ++i) task(i);
}
void recon::prefault(void* /*memory*/, std::size_t /*bytes*/) {}

namespace recon {
namespace {

void read_every_value(const Parts& parts) {
  for (const PartKind& kind : part_kinds()) {
    if (const Part* const part = parts.find(kind.key)) std::ignore = part->array->values<float>();
  }
}

const std::string& as_file(const std::string& bytes) {
  static const std::string file = fmt::format("/proc/self/fd/{}", memfd_create("input", 0));
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

void read_as_config(const std::string& text) {
  const std::size_t split = text.find("--set ");
  std::vector<std::string> overrides;
  if (split != std::string::npos) overrides.push_back(text.substr(split + 6));
  read_input(Setting::load(as_file(text.substr(0, split)), overrides)["input"]);
}

void parse(std::string_view target, const std::string& bytes) {
  if (target == "csv" && !has_ray_headings({bytes, "f"}))
    return void(parse_numbers({bytes, "f"})->values<float>());
  if (target == "csv") return read_every_value(parse_csv({bytes, "f"}));
  if (target == "sgt") {
    std::ignore = begins_with_count({bytes, "f"});
    return read_every_value(parse_sgt({bytes, "f"}));
  }
  if (target == "scaling") return void(PngScaling::parse(bytes));
  if (target == "config") return read_as_config(bytes);
  if (target != "mat5") throw Error("set RECON_FUZZ to csv, sgt, scaling, mat5 or config");
  std::istringstream file(bytes);
  for (const Mat5Place& place : check_mat5_structure(file, "f")) {
    std::ignore = stream_mat5({"f", {place.count}}, as_file(bytes), place)->values<std::int16_t>();
  }
}

}  // namespace
}  // namespace recon

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const char* const target = std::getenv("RECON_FUZZ");
  try {
    recon::parse(target != nullptr ? target : "", {bytes, size});
  } catch (const recon::InputError&) {
    return 0;
  }
  return 0;
}
