#include "io/outputs/formats.hpp"

#include <fmt/format.h>

#include "io/files/result_file.hpp"
#include "io/lower_case.hpp"

namespace recon {

// To add a format, define it in a file of its own and name it here.
extern const ResultFormat nifti_result, dicom_result;
constexpr const ResultFormat* formats[] = {&hdf5_result, &nifti_result, &dicom_result};

namespace {

namespace fs = std::filesystem;

/// Which of the format's endings the name has, in any case; empty if none.
std::string_view ending_of(const fs::path& path, const ResultFormat& format) {
  for (const std::string_view ending : format.endings) {
    if (!ending.empty() && lower_case(path.string()).ends_with(ending)) return ending;
  }
  return {};
}

Writer prepare_hdf5(const fs::path& path, const Scan& /*scan*/, Claims& claims) {
  return [output = claims.claim(path)](const JobRecord& record) {
    write_result(output, record.result, record.config);
    return std::vector{output.path()};
  };
}

}  // namespace

const ResultFormat hdf5_result{{".h5"}, "HDF5", prepare_hdf5};

OutputFile Claims::claim(const fs::path& path, Recogniser is_own) {
  OutputFile output(path, in_use_, is_own);
  in_use_.push_back(path);
  return output;
}

const ResultFormat* result_format(const fs::path& path) {
  for (const ResultFormat* const format : formats) {
    if (!ending_of(path, *format).empty()) return format;
  }
  for (const char* other : {".png", ".gz", ".mat", ".npy", ".csv", ".html", ".tif", ".vtk"}) {
    if (lower_case(path.extension().string()) == other) return nullptr;
  }
  return &hdf5_result;
}

std::string result_endings() {
  std::vector<std::string_view> endings;
  for (const ResultFormat* const format : formats) endings.push_back(format->endings[0]);
  return fmt::format("{} or {}", fmt::join(endings.begin(), endings.end() - 1, ", "),
                     endings.back());
}

double NamedMap::spacing(int axis) const {
  const auto step = [](const std::vector<double>& centres) {
    return centres.size() > 1 ? (centres.back() - centres.front()) / double(centres.size() - 1)
                              : HUGE_VAL;
  };
  if (axes.centres[axis].size() > 1) return step(axes.centres[axis]);
  const double finest = step(*std::ranges::min_element(axes.centres, {}, step));
  return finest < HUGE_VAL ? finest : 1e-3;
}

Writer file_per_map(const fs::path& path, const Scan& scan, Claims& claims, Recogniser is_own,
                    std::function<void(const OutputFile&, const NamedMap&)> write) {
  std::vector<OutputFile> outputs{claims.claim(path, is_own)};
  if (!scan.readings.loss.empty() || needs_picking(scan)) {
    std::string name = path.string();
    name.insert(name.size() - ending_of(path, *result_format(path)).size(), "_attenuation");
    outputs.push_back(claims.claim(name, is_own));
  }
  return [outputs, write = std::move(write)](const JobRecord& record) {
    const Maps& maps = record.result.maps;
    write(outputs[0], {maps.axes, maps.sound_speed, "sound speed", "m/s"});
    if (maps.attenuation.empty()) return std::vector{outputs[0].path()};
    write(outputs.at(1), {maps.axes, maps.attenuation, "attenuation", "dB/(cm MHz)"});
    return std::vector{outputs[0].path(), outputs[1].path()};
  };
}

}  // namespace recon
