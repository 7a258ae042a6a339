#include "io/outputs/result_formats.hpp"

#include <fmt/format.h>
#include <map>
#include <set>

#include "io/files/result_file.hpp"
#include "io/outputs/file_kinds.hpp"
#include "io/outputs/seal.hpp"
#include "io/text/lower_case.hpp"

namespace recon {

// To add a format, define it in a file of its own and name it here.
extern const ResultFormat nifti_result, dicom_result;
constexpr const ResultFormat* formats[] = {&hdf5_result, &nifti_result, &dicom_result};

namespace {

namespace fs = std::filesystem;

constexpr std::string_view other_endings[] = {
    ".csv", ".dicom", ".gz",  ".html", ".jpg", ".json", ".mat", ".mha", ".mhd", ".npy",
    ".npz", ".nrrd",  ".pdf", ".png",  ".tif", ".tiff", ".txt", ".vti", ".vtk", ".xlsx"};

/// Which of the format's endings the name has, in any case; empty if none.
std::string_view ending_of(const fs::path& path, const ResultFormat& format) {
  for (const std::string_view ending : format.endings) {
    if (!ending.empty() && lower_case(path.string()).ends_with(ending)) return ending;
  }
  return {};
}

std::string in_words(const std::string& name) { return lower_case(title_of(name)); }

Writer prepare_hdf5(const fs::path& path, const Forecast& /*forecast*/, Claims& claims) {
  return [output = claims.claim(path).of_kind(result_kind)](const JobRecord& record) {
    write_result(output, record.result, record.config);
    return std::vector{output.path()};
  };
}

/// An earlier run's map does not belong beside the new ones, but what a user made of it stays.
void retire(const fs::path& path, const Observer& observer) {
  const bool is_read_only =
      (fs::status(path).permissions() & fs::perms::owner_write) == fs::perms::none;
  if (is_read_only || !is_unedited(path))
    return observer.warn(path.string() + " is of an earlier run; it may be edited, so it is kept");
  fs::remove_all(path);
  observer.warn("removed " + path.string() + ", which was of an earlier run");
}

}  // namespace

const ResultFormat hdf5_result{{".h5"}, "HDF5", prepare_hdf5};

OutputFile Claims::claim(const fs::path& path, Recogniser is_own) {
  OutputFile output(path, in_use_, std::move(is_own));
  in_use_.push_back(path);
  return output;
}

const ResultFormat* result_format(const fs::path& path) {
  for (const ResultFormat* const format : formats) {
    if (!ending_of(path, *format).empty()) return format;
  }
  if (std::ranges::count(other_endings, lower_case(path.extension().string())) > 0) return nullptr;
  return &hdf5_result;
}

std::string obstacle_to_writing(const fs::path& path) {
  if (const ResultFormat* const format = result_format(path)) {
    if (format->prepare != nullptr) return "";
    return fmt::format("recon was built without {}; install it and rebuild, or write .h5",
                       format->library);
  }
  std::vector<std::string_view> endings;
  for (const ResultFormat* const format : formats) endings.push_back(format->endings[0]);
  return fmt::format("end its name in {} or {}",
                     fmt::join(endings.begin(), endings.end() - 1, ", "), endings.back());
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

Writer file_per_map(const fs::path& path, const Forecast& forecast, Claims& claims,
                    const MapFormat& format) {
  const auto claim = [&](const fs::path& file, const std::string& name) {
    return claims.claim(file, [holds = format.holds, name](const fs::path& found) {
      return holds(found, in_words(name));
    });
  };
  const auto beside = [path,
                       ending = ending_of(path, *result_format(path))](const std::string& name) {
    return path.string().insert(path.string().size() - ending.size(), "_" + name);
  };
  std::map<std::string, OutputFile> outputs{{"", claim(path, forecast.main_map)}};
  std::set names(forecast.maps.begin(), forecast.maps.end());
  for (const std::string& name : names) outputs.emplace(name, claim(beside(name), name));
  names.insert("attenuation");
  return [=](const JobRecord& record) {
    const Maps& maps = record.result.maps;
    Axes axes = maps.axes;
    if (axes.dimensions == 2) axes.centres[2] = {record.result.problem.layout.box().middle().z};
    std::vector<fs::path> written;
    for (const Field& field : maps.fields) {
      const OutputFile& output = outputs.at(written.empty() ? "" : field.name);
      written.push_back(output.path());
      format.write(output,
                   {axes, field.values, in_words(field.name), field.unit, int(written.size())});
    }
    for (const std::string& name : names) {
      if (maps.find(name) == nullptr && format.holds(beside(name), in_words(name)))
        retire(beside(name), record.observer);
    }
    return written;
  };
}

}  // namespace recon
