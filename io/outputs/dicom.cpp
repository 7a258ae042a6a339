// A folder for each map, with a Secondary Capture image for each slice.

#include "io/outputs/result_formats.hpp"

#ifdef RECON_HAS_GDCM
#include <gdcmWriter.h>

#include <cstring>
#include <ctime>
#include <fstream>
#include <random>
#include <sstream>

#include "io/job/version.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;
using gdcm::VR;

constexpr const char* secondary_capture = "1.2.840.10008.5.1.4.1.1.7";

/// From a random number, under the root that needs no registration.
std::string new_uid() {
  std::random_device source;
  __uint128_t number = 1;
  for (int i = 0; i < 4; ++i) number = number << 30 | source() >> 2;
  return fmt::format("2.25.{}", number);
}

/// As many digits as fit the 16 characters of a decimal string.
std::string decimal(double value) {
  for (int digits = 12;; --digits) {
    std::string text = fmt::format("{:.{}g}", value + 0.0, digits);
    if (text.size() <= 16) return text;
  }
}

struct DicomElements {
  gdcm::DataSet set;

  void put(std::uint16_t group, std::uint16_t element, VR::VRType type, std::string bytes) {
    if (bytes.size() % 2 != 0) bytes += type == VR::UI ? '\0' : ' ';
    gdcm::DataElement entry(gdcm::Tag(group, element), 0, type);
    entry.SetByteValue(bytes.data(), std::uint32_t(bytes.size()));
    set.Replace(entry);
  }

  void put(std::uint16_t group, std::uint16_t element, int number) {
    put(group, element, VR::US, {char(number & 0xff), char(number >> 8)});
  }
};

/// What the maps of one job share, so that a viewer can lay one over the other.
DicomElements describe_study() {
  const std::time_t seconds = std::time(nullptr);
  std::tm local{};
  std::string now(15, '\0');
  std::strftime(now.data(), now.size(), "%Y%m%d%H%M%S", localtime_r(&seconds, &local));
  DicomElements study;
  study.put(0x0008, 0x0008, VR::CS, "DERIVED\\SECONDARY");
  study.put(0x0008, 0x0016, VR::UI, secondary_capture);
  study.put(0x0008, 0x0020, VR::DA, now.substr(0, 8));
  study.put(0x0008, 0x0030, VR::TM, now.substr(8, 6));
  study.put(0x0008, 0x0050, VR::SH, "");     // accession number
  study.put(0x0008, 0x0060, VR::CS, "US");   // modality
  study.put(0x0008, 0x0064, VR::CS, "WSD");  // made on a workstation
  study.put(0x0008, 0x0070, VR::LO, "recon");
  study.put(0x0008, 0x0090, VR::PN, "");  // physician
  study.put(0x0010, 0x0010, VR::PN, "");  // the patient's name, number, birth date and sex
  study.put(0x0010, 0x0020, VR::LO, "");
  study.put(0x0010, 0x0030, VR::DA, "");
  study.put(0x0010, 0x0040, VR::CS, "");
  study.put(0x0018, 0x1020, VR::LO, std::string(version()));
  study.put(0x0020, 0x000d, VR::UI, new_uid());
  study.put(0x0020, 0x0010, VR::SH, "1");
  study.put(0x0020, 0x0052, VR::UI, new_uid());  // frame of reference
  study.put(0x0020, 0x0060, VR::CS, "");         // laterality
  study.put(0x0020, 0x1040, VR::LO, "");         // position reference
  return study;
}

/// value = slope · stored + intercept, with both exactly as the file spells them.
struct Rescale {
  double slope = 1;
  double intercept = 0;

  explicit Rescale(const std::vector<float>& values) {
    float low = HUGE_VALF;
    float high = -HUGE_VALF;
#pragma omp simd reduction(min : low) reduction(max : high)
    for (std::size_t i = 0; i < values.size(); ++i) {
      low = values[i] < low ? values[i] : low;
      high = values[i] > high ? values[i] : high;
    }
    intercept = std::stod(decimal(low));
    if (high > low) slope = std::stod(decimal((high - intercept) / UINT16_MAX));
  }

  [[nodiscard]] std::uint16_t stored(float value) const {
    const float half_up = (value - float(intercept)) * float(1 / slope) + 0.5F;
    return std::uint16_t(std::clamp(half_up, 0.0F, float(UINT16_MAX)));
  }
};

void describe_series(const NamedMap& map, const Rescale& rescale, DicomElements& series) {
  const std::string spacing = decimal(1e3 * map.spacing(1)) + '\\' + decimal(1e3 * map.spacing(0));
  const double range = rescale.slope * UINT16_MAX;
  series.put(0x0008, 0x103e, VR::LO, fmt::format("{} in {}", map.name, map.unit));
  series.put(0x0018, 0x0050, VR::DS, decimal(1e3 * map.spacing(2)));  // slice thickness
  series.put(0x0018, 0x2010, VR::DS, spacing);  // where older readers look for it
  series.put(0x0020, 0x000e, VR::UI, new_uid());
  series.put(0x0020, 0x0011, VR::IS, std::to_string(map.number));
  series.put(0x0020, 0x0037, VR::DS, R"(1\0\0\0\1\0)");  // orientation
  series.put(0x0028, 0x0002, 1);                         // samples per pixel
  series.put(0x0028, 0x0004, VR::CS, "MONOCHROME2");
  series.put(0x0028, 0x0010, map.axes.size().y);
  series.put(0x0028, 0x0011, map.axes.size().x);
  series.put(0x0028, 0x0030, VR::DS, spacing);
  series.put(0x0028, 0x0100, 16);  // bits allocated and stored, the high bit, unsigned
  series.put(0x0028, 0x0101, 16);
  series.put(0x0028, 0x0102, 15);
  series.put(0x0028, 0x0103, 0);
  series.put(0x0028, 0x1050, VR::DS, decimal(rescale.intercept + range / 2));  // window
  series.put(0x0028, 0x1051, VR::DS, decimal(std::max(1.0, range)));
  series.put(0x0028, 0x1052, VR::DS, decimal(rescale.intercept));
  series.put(0x0028, 0x1053, VR::DS, decimal(rescale.slope));
  series.put(0x0028, 0x1054, VR::LO, map.unit);
}

/// DICOM's x and y are the negatives of ours, so a slice's pixels are our voxels backwards.
void describe_slice(const NamedMap& map, const Rescale& rescale, int slice, DicomElements& image) {
  const auto& [x, y, z] = map.axes.centres;
  std::vector<std::uint16_t> pixels(x.size() * y.size());
  const auto first = map.values.begin() + slice * std::ssize(pixels);
  std::transform(first, first + std::ssize(pixels), pixels.rbegin(),
                 [&](float value) { return rescale.stored(value); });
  image.put(0x0008, 0x0018, VR::UI, new_uid());
  image.put(0x0020, 0x0013, VR::IS, std::to_string(slice + 1));
  image.put(
      0x0020, 0x0032, VR::DS,
      decimal(-1e3 * x.back()) + '\\' + decimal(-1e3 * y.back()) + '\\' + decimal(1e3 * z[slice]));
  image.put(0x0020, 0x1041, VR::DS, decimal(1e3 * z[slice]));
  image.put(0x7fe0, 0x0010, VR::OW,
            {reinterpret_cast<const char*>(pixels.data()), 2 * pixels.size()});
}

/// Encodes in memory, so that a failed write keeps its reason.
bool save(const DicomElements& image, const fs::path& path) {
  std::ostringstream bytes;
  gdcm::Writer writer;
  writer.GetFile().GetHeader().SetDataSetTransferSyntax(
      gdcm::TransferSyntax::ExplicitVRLittleEndian);
  writer.GetFile().SetDataSet(image.set);
  writer.SetStream(bytes);
  if (!writer.Write()) throw Error("the map does not fit a DICOM image");
  std::ofstream file(path, std::ios::binary);
  file << bytes.view();
  file.close();
  return bool(file);
}

void write_series(const OutputFile& output, const NamedMap& map, DicomElements image) {
  const Rescale rescale(map.values);
  describe_series(map, rescale, image);
  output.write([&](const fs::path& folder) {
    fs::create_directory(folder);
    for (int slice = 0; slice < map.axes.size().z; ++slice) {
      describe_slice(map, rescale, slice, image);
      if (!save(image, folder / fmt::format("{:05}.dcm", slice + 1))) {
        throw Error("{}: cannot write: {}", output.path().string(), std::strerror(errno));
      }
    }
  });
}

/// A folder that holds nothing but images with recon as their manufacturer.
bool holds(const fs::path& path, std::string_view name) {
  using namespace std::string_view_literals;
  const auto is_own_image = [&](const fs::directory_entry& entry) {
    const std::string start = first_bytes(entry, 1024);
    return start.find(name, start.find("\x08\0\x70\0LO\x06\0recon "sv)) != std::string::npos;
  };
  return fs::is_directory(path) && std::all_of(fs::directory_iterator(path), {}, is_own_image);
}

Writer prepare_dicom(const fs::path& path, const Forecast& forecast, Claims& claims) {
  const auto write = [study = describe_study()](const OutputFile& output, const NamedMap& map) {
    write_series(output, map, study);
  };
  return file_per_map(path, forecast, claims, {holds, write});
}

}  // namespace
}  // namespace recon

#else
constexpr std::nullptr_t prepare_dicom = nullptr;
#endif

namespace recon {
extern const ResultFormat dicom_result{{".dcm"}, "GDCM", prepare_dicom};
}
