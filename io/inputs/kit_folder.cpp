#include <algorithm>
#include <numbers>
#include <set>

#include "io/arrays/size_limits.hpp"
#include "io/inputs/kit.hpp"
#include "io/text/text.hpp"
#include "kernels/runtime/error.hpp"
#include "recon/core/statistics.hpp"

namespace recon {
namespace kit {
namespace {

namespace fs = std::filesystem;

/// The entries called `prefix`, a number and `suffix`, by that number.
std::map<int, fs::path> numbered(const fs::path& folder, std::string_view prefix,
                                 std::string_view suffix = "") {
  std::map<int, fs::path> found;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix)) continue;
    const std::size_t end =
        std::min(name.size(), name.find_first_not_of("0123456789", prefix.size()));
    const std::size_t digits = end - prefix.size();
    if (digits < 1 || digits > 4 || name.substr(end) != suffix) continue;
    found[std::stoi(name.substr(prefix.size()))] = entry.path();
  }
  if (error) throw InputError("{}: {}; check the folder", folder.string(), error.message());
  return found;
}

/// The file that the config names, or else one in the folder of this or the main experiment.
std::pair<Geometry, fs::path> find_geometry(const InputFile& source) {
  std::set<fs::path> candidates;
  for (const fs::path& folder : {source.file, source.input->file}) {
    std::error_code no_folder;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, no_folder)) {
      const std::string name = lower_case(entry.path().filename().string());
      const bool likely = name.find("geometry") != std::string::npos && !name.starts_with('.');
      if (likely && name.ends_with(".mat")) candidates.insert(entry.path());
    }
    if (!candidates.empty()) break;
  }
  if (!source.input->geometry.empty()) candidates = {source.input->geometry};
  if (candidates.size() != 1) {
    throw InputError(
        "{}: name the scanner's geometry file, as in `input: {{file: {}, geometry: "
        "geometryFileUSCT3Dv2_3.mat}}`",
        source.file.string(), source.file.filename().string());
  }
  const fs::path& file = *candidates.begin();
  if (auto geometry = read_geometry(*open_arrays(file), file.string())) return {*geometry, file};
  throw InputError("{} holds no TASElements; name a KIT geometry in input.geometry", file.string());
}

/// The files of each position that has any, by emitter.
std::map<int, std::vector<fs::path>> find_frames(const fs::path& folder,
                                                 const ModuleElements& emitters) {
  std::map<int, std::vector<fs::path>> positions;
  for (const auto& [module, module_folder] : numbered(folder, "TAS")) {
    for (const auto& [position, position_folder] : numbered(module_folder, "TASRotation")) {
      for (const auto& [element, file] : numbered(position_folder, "Emitter", ".mat")) {
        const Index emitter = emitters.find(module, element);
        if (emitter < 0 || position < 1) {
          throw InputError("{}: the geometry has no such emitter; check input.geometry",
                           file.string());
        }
        positions[position].resize(emitters.size());
        positions[position][emitter] = file;
      }
    }
  }
  if (positions.empty()) throw InputError("{} holds no Emitter01.mat or the like", folder.string());
  return positions;
}

/// The variable of that name, or a struct's field, in the first of these files that has one.
SharedArray find_variable(const std::vector<fs::path>& files, const std::string& name) {
  for (const fs::path& path : files) {
    if (!fs::exists(path)) continue;
    const auto file = open_arrays(path);
    for (const std::string& other : file->names()) {
      if (other == name || other.ends_with('.' + name)) return file->find(other);
    }
  }
  return nullptr;
}

std::string text_of(const SharedArray& array) {
  if (!array) return "";
  const std::vector<std::int32_t> letters = array->values<std::int32_t>();
  return lower_case(trimmed(std::string(letters.begin(), letters.end())));
}

double number_of(const SharedArray& array, double otherwise) {
  return array && array->size() > 0 ? array->values<double>()[0] : otherwise;
}

Encoding read_encoding(const std::vector<fs::path>& files, bool is_usct3) {
  const SharedArray hardware = find_variable(files, "Hardware");
  if (text_of(hardware) == (is_usct3 ? "usct3dv2" : "usct3dv3")) {
    throw InputError("{} is {}, but the geometry is the other scanner's; check input.geometry",
                     hardware->where(), text_of(hardware));
  }
  const SharedArray type = find_variable(files, "AScanDatatype");
  const std::string type_name = text_of(type);
  if (!type_name.empty() && type_name != "float16" && type_name != "int16") {
    throw InputError("{} is '{}'; only float16 and int16 are known", type->where(), type_name);
  }
  return {type_name == "float16", number_of(find_variable(files, "Bandpassundersampling"), 0) != 0};
}

struct Movement {
  double degrees = NAN;
  double lift = NAN;  ///< m

  [[nodiscard]] bool is_known() const { return std::isfinite(degrees) && std::isfinite(lift); }
};

/// By position, from 0. Where the measured movements begin with NaN, those that were ordered serve.
std::vector<Movement> read_movements(const fs::path& folder) {
  const std::vector files{folder / "Movements.mat", folder / "info.mat"};
  std::vector<Movement> movements;
  if (const SharedArray list = find_variable(files, "MovementsListreal")) {
    const Shape shape = shown_shape(*list);
    const std::vector<double> columns = list->values<double>();
    for (Index row = 0; shape.size() == 2 && shape[1] >= 2 && row < shape[0]; ++row)
      movements.push_back({columns[row], columns[shape[0] + row]});
  }
  if (!movements.empty() && !std::isnan(movements[0].degrees)) return movements;
  const SharedArray rotation = find_variable(files, "PositionRotation");
  const SharedArray lift = find_variable(files, "PositionLift");
  if (!rotation || !lift) return movements;
  constexpr double lift_steps_per_metre = 1e7;
  const std::vector degrees = rotation->values<double>();
  const std::vector steps = lift->values<double>();
  movements.resize(std::min(degrees.size(), steps.size()));
  for (std::size_t i = 0; i < movements.size(); ++i)
    movements[i] = {degrees[i], steps[i] / lift_steps_per_metre};
  return movements;
}

void add_poses(const fs::path& folder, const std::vector<int>& positions, Parts& parts) {
  std::vector<Movement> movements = read_movements(folder);
  movements.resize(positions.back());
  std::vector<double> matrices;
  for (const int position : positions) {
    const Movement& movement = movements[position - 1];
    const auto [degrees, lift] = movement;
    if (positions.size() == 1 && (!movement.is_known() || (degrees == 0 && lift == 0))) return;
    if (!movement.is_known()) {
      throw InputError(
          "{}: position {} cannot be placed; it needs an angle and a lift, in MovementsListreal of "
          "Movements.mat or in MetaData.PositionRotation and PositionLift of info.mat",
          folder.string(), position);
    }
    const double cos = std::cos(degrees * std::numbers::pi / 180);
    const double sin = std::sin(degrees * std::numbers::pi / 180);
    matrices.insert(matrices.end(), {cos, -sin, 0, 0, sin, cos, 0, 0, 0, 0, 1, lift, 0, 0, 0, 1});
  }
  parts.set("poses", {array_in_memory(folder.string() + ": the movements",
                                      {std::ssize(positions), 4, 4}, matrices)});
}

/// The median of the modules' sensors, some of which are always broken.
void add_temperature(const fs::path& folder, const std::vector<int>& positions, Parts& parts) {
  const SharedArray table =
      find_variable({folder / "TASTempComp.mat", folder / "TASTemp.mat"}, "TASTemperature");
  if (!table) return;
  Shape shape = shown_shape(*table);
  shape.resize(3, 1);
  const std::vector<double> all = table->values<double>();
  std::vector<double> readings;
  for (const int position : positions) {
    for (Index module = 0; position <= shape[2] && !all.empty() && module < shape[1]; ++module) {
      const double celsius = all[((position - 1) * shape[1] + module) * shape[0]];
      if (celsius > 0 && celsius < 95) readings.push_back(celsius);
    }
  }
  parts.set("temperature", {array_in_memory(table->where(), {}, {median(readings)})});
}

/// The mean of its recordings, which are stored as the A-scans are.
SharedArray measured_excitation(const StoredArray& stored, Encoding encoding) {
  const Shape shape = shown_shape(stored);
  const Index samples = shape.empty() || shape[0] == 1 ? stored.size() : shape[0];
  require_trace_length(stored, samples, encoding);
  std::vector<float> recordings = stored.values<float>();
  std::vector<float> one(encoding.decoded_samples(samples));
  std::vector<double> mean(one.size());
  for (Index first = 0; first < std::ssize(recordings); first += samples) {
    encoding.decode(std::span(recordings).subspan(first, samples), 1, one.data());
    for (std::size_t i = 0; i < one.size(); ++i)
      mean[i] += one[i] * double(samples) / double(recordings.size());
  }
  return array_in_memory(stored.where(), {std::ssize(mean)}, mean);
}

/// The measured one, or else the designed one, resampled to the traces' rate with a Lanczos kernel.
void add_excitation(const fs::path& folder, Encoding encoding, Parts& parts) {
  const SharedArray measured = find_variable({folder / "CEMeasured.mat"}, "CEMeasured");
  if (measured && measured->size() > 0)
    return parts.set("excitation", {measured_excitation(*measured, encoding)});
  const SharedArray stored = find_variable({folder / "CE.mat"}, "CE");
  if (!stored) return;
  std::vector<double> code = Part{stored}.read_list(Quantity::plain);
  const double step =
      number_of(find_variable({folder / "CE.mat"}, "CE_SF"), sampling_rate) / sampling_rate;
  if (!(step >= 0.1 && step <= 100) || std::ssize(code) > most_samples) {
    throw InputError("{}: {} samples at a CE_SF of {:g} Hz are no excitation; give the rate in Hz",
                     stored->where(), code.size(), step * sampling_rate);
  }
  std::vector<double> resampled(std::size_t(std::ceil(double(code.size()) / step)));
  const double width = std::max(1.0, step);
  const auto sinc = [](double x) {
    return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
  };
  constexpr double lobes = 16;
  for (std::size_t i = 0; step != 1 && i < resampled.size(); ++i) {
    const double centre = double(i) * step;
    const double last = std::min(double(code.size() - 1), centre + lobes * width);
    for (auto k = Index(std::max(0.0, std::ceil(centre - lobes * width))); double(k) <= last; ++k) {
      const double x = (double(k) - centre) / width;
      resampled[i] += code[k] * sinc(x) * sinc(x / lobes) / width;
    }
  }
  if (step != 1) code = resampled;
  parts.set("excitation", {array_in_memory(stored->where(), {std::ssize(code)}, code)});
}

Parts read_folder(const InputFile& source) {
  const fs::path& folder = source.file;
  if (numbered(folder, "TAS").empty()) {
    throw InputError(
        "{} is a folder, but no KIT experiment, which holds TAS001 and so on; name a file",
        folder.string());
  }
  const auto [geometry, geometry_file] = find_geometry(source);
  std::vector<int> positions;
  std::vector<fs::path> frames;
  for (const auto& [position, files] : find_frames(folder, geometry.emitters)) {
    positions.push_back(position);
    frames.insert(frames.end(), files.begin(), files.end());
  }
  const fs::path first = *std::ranges::find_if_not(frames, &fs::path::empty);
  const Encoding encoding =
      read_encoding({folder / "info.mat", folder / "CE.mat", first}, geometry.is_usct3);

  Parts parts;
  geometry.add_to(parts, geometry_file.string());
  add_poses(folder, positions, parts);
  add_temperature(folder, positions, parts);
  add_excitation(folder, encoding, parts);
  parts.set("signals", {.traces = open_frames(folder.string(), std::move(frames),
                                              geometry.receivers, encoding)});
  return parts;
}

}  // namespace
}  // namespace kit

std::optional<Parts> read_kit_folder(const InputFile& source) {
  if (!std::filesystem::is_directory(source.file)) return {};
  return kit::read_folder(source);
}

}  // namespace recon
