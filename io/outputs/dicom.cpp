// A folder for each map, with an image for each slice.
//
// Each is a Multi-frame Grayscale Word Secondary Capture of one frame, because ITK before 5.4
// ignores the geometry of a plain Secondary Capture. That class states geometry and scaling in
// functional groups. They stand at the top level too, where most scripts and viewers look.

#include "io/outputs/result_formats.hpp"

#ifdef RECON_HAS_GDCM
#include <gdcmSequenceOfItems.h>
#include <gdcmWriter.h>

#include <cstring>
#include <ctime>
#include <fstream>
#include <random>
#include <sstream>

#include "io/job/version.hpp"
#include "io/outputs/seal.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;
using gdcm::VR;

constexpr const char* word_secondary_capture = "1.2.840.10008.5.1.4.1.1.7.3";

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

  /// A sequence of one item.
  void put(std::uint16_t group, std::uint16_t element, const DicomElements& contents) {
    gdcm::Item item;
    item.SetNestedDataSet(contents.set);
    const gdcm::SmartPointer<gdcm::SequenceOfItems> sequence = gdcm::SequenceOfItems::New();
    sequence->AddItem(item);
    gdcm::DataElement entry(gdcm::Tag(group, element), 0, VR::SQ);
    entry.SetValue(*sequence);
    entry.SetVLToUndefined();
    set.Replace(entry);
  }

  /// Adds these here, and to `groups` as the functional group with this tag.
  void put_twice(DicomElements& groups, std::uint16_t group, std::uint16_t element,
                 const DicomElements& contents) {
    groups.put(group, element, contents);
    for (const gdcm::DataElement& entry : contents.set.GetDES()) set.Replace(entry);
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
  study.put(0x0008, 0x0016, VR::UI, word_secondary_capture);
  study.put(0x0008, 0x0020, VR::DA, now.substr(0, 8));
  study.put(0x0008, 0x0023, VR::DA, now.substr(0, 8));  // of the content
  study.put(0x0008, 0x0030, VR::TM, now.substr(8, 6));
  study.put(0x0008, 0x0033, VR::TM, now.substr(8, 6));
  study.put(0x0008, 0x0050, VR::SH, "");     // accession number
  study.put(0x0008, 0x0060, VR::CS, "US");   // modality
  study.put(0x0008, 0x0064, VR::CS, "WSD");  // made on a workstation
  study.put(0x0008, 0x0070, VR::LO, "recon");
  study.put(0x0008, 0x0090, VR::PN, "");                       // physician
  study.put(0x0008, 0x2111, VR::ST, std::string(blank_seal));  // derivation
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

/// The world's axes along an image's rows, down its columns and across it. In LPS our x and y are
/// negated and an upright image runs down z, so pixels are always our voxels backwards.
struct DicomPlane {
  int across, down, normal;
  const char* cosines;
  const char* letters;
};

constexpr DicomPlane axial{0, 1, 2, R"(1\0\0\0\1\0)", R"(L\P)"};
constexpr DicomPlane coronal{0, 2, 1, R"(1\0\0\0\0\-1)", R"(L\F)"};
constexpr DicomPlane sagittal{1, 2, 0, R"(0\1\0\0\0\-1)", R"(P\F)"};

/// A vertical section is one upright image.
DicomPlane plane_of(Extent size) {
  if (size.z == 1) return axial;
  return size.y == 1 ? coronal : size.x == 1 ? sagittal : axial;
}

void describe_series(const NamedMap& map, const DicomPlane& plane, const Rescale& rescale,
                     DicomElements& series) {
  const auto spacing = [&](int axis) { return decimal(1e3 * map.spacing(axis)); };
  const double range = rescale.slope * UINT16_MAX;
  series.put(0x0008, 0x103e, VR::LO, fmt::format("{} in {}", map.name, map.unit));
  series.put(0x0020, 0x000e, VR::UI, new_uid());
  series.put(0x0020, 0x0011, VR::IS, std::to_string(map.number));
  series.put(0x0020, 0x0020, VR::CS, plane.letters);  // patient orientation
  series.put(0x0028, 0x0002, 1);                      // samples per pixel
  series.put(0x0028, 0x0004, VR::CS, "MONOCHROME2");
  series.put(0x0028, 0x0008, VR::IS, "1");  // frames
  series.put(0x0028, 0x0010, map.axes.size()[plane.down]);
  series.put(0x0028, 0x0011, map.axes.size()[plane.across]);
  series.put(0x0028, 0x0100, 16);  // bits allocated and stored, the high bit, unsigned
  series.put(0x0028, 0x0101, 16);
  series.put(0x0028, 0x0102, 15);
  series.put(0x0028, 0x0103, 0);
  series.put(0x0028, 0x0301, VR::CS, "NO");  // burned-in annotation
  series.put(0x0028, 0x1050, VR::DS, decimal(rescale.intercept + range / 2));  // window
  series.put(0x0028, 0x1051, VR::DS, decimal(std::max(1.0, range)));
  series.put(0x2050, 0x0020, VR::CS, "IDENTITY");  // presentation

  DicomElements measures;
  measures.put(0x0018, 0x0050, VR::DS, spacing(plane.normal));  // thickness
  measures.put(0x0018, 0x0088, VR::DS, spacing(plane.normal));  // between slices
  measures.put(0x0028, 0x0030, VR::DS, spacing(plane.down) + '\\' + spacing(plane.across));
  DicomElements orientation;
  orientation.put(0x0020, 0x0037, VR::DS, plane.cosines);
  DicomElements scaling;
  scaling.put(0x0028, 0x1052, VR::DS, decimal(rescale.intercept));
  scaling.put(0x0028, 0x1053, VR::DS, decimal(rescale.slope));
  scaling.put(0x0028, 0x1054, VR::LO, map.unit);
  DicomElements shared;
  series.put_twice(shared, 0x0020, 0x9116, orientation);
  series.put_twice(shared, 0x0028, 0x9110, measures);
  series.put_twice(shared, 0x0028, 0x9145, scaling);
  series.put(0x5200, 0x9229, shared);
}

void describe_slice(const NamedMap& map, const DicomPlane& plane, const Rescale& rescale, int slice,
                    DicomElements& image) {
  const auto& centres = map.axes.centres;
  std::vector<std::uint16_t> pixels(centres[plane.across].size() * centres[plane.down].size());
  const auto first = map.values.begin() + slice * std::ssize(pixels);
  std::transform(first, first + std::ssize(pixels), pixels.rbegin(),
                 [&](float value) { return rescale.stored(value); });
  const auto corner = [&](int axis) {
    return decimal((axis < 2 ? -1e3 : 1e3) *
                   (axis == plane.normal ? centres[axis][slice] : centres[axis].back()));
  };
  image.put(0x0008, 0x0018, VR::UI, new_uid());
  image.put(0x0020, 0x0013, VR::IS, std::to_string(slice + 1));
  image.put(0x0020, 0x1041, VR::DS, corner(plane.normal));
  DicomElements position;
  position.put(0x0020, 0x0032, VR::DS, corner(0) + '\\' + corner(1) + '\\' + corner(2));
  DicomElements frame;
  image.put_twice(frame, 0x0020, 0x9113, position);
  image.put(0x5200, 0x9230, frame);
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
  std::string sealed = std::move(bytes).str();
  seal(sealed);
  std::ofstream file(path, std::ios::binary);
  file << sealed;
  file.close();
  return bool(file);
}

void write_series(const OutputFile& output, const NamedMap& map, const DicomPlane& plane,
                  DicomElements image) {
  const Rescale rescale(map.values);
  describe_series(map, plane, rescale, image);
  output.write([&](const fs::path& folder) {
    fs::create_directory(folder);
    for (int slice = 0; slice < map.axes.size()[plane.normal]; ++slice) {
      describe_slice(map, plane, rescale, slice, image);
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
  const auto write = [study = describe_study(), is_stack = !forecast.slice_z.empty()](
                         const OutputFile& output, const NamedMap& map) {
    write_series(output, map, is_stack ? axial : plane_of(map.axes.size()), study);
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
