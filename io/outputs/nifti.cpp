#include "io/outputs/formats.hpp"

#ifdef RECON_HAS_NIFTI
#include <nifti2_io.h>
#include <zlib.h>

#include <cstring>

#include "io/lower_case.hpp"
#include "io/version.hpp"
#include "kernels/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

/// nifti_clib does not report a failed write, so it makes the header and zlib writes the file.
using Stream = std::unique_ptr<gzFile_s, int (*)(gzFile)>;
using Image = std::unique_ptr<nifti_image, void (*)(nifti_image*)>;

constexpr std::string_view signature = "recon ";

Image describe_map(const NamedMap& map) {
  const Extent size = map.axes.size();
  const std::array<std::int64_t, 8> lengths{3, size.x, size.y, size.z, 1, 1, 1, 1};
  Image image(nifti_make_new_nim(lengths.data(), DT_FLOAT32, 0), nifti_image_free);
  image->ndim = 3;  // even with one slice
  image->sto_xyz = {};
  image->sto_xyz.m[3][3] = 1;
  for (int axis = 0; axis < 3; ++axis) {
    image->sto_xyz.m[axis][axis] = 1e3 * map.spacing(axis);
    image->sto_xyz.m[axis][3] = 1e3 * map.axes.centres[axis].front();
  }
  nifti_dmat44_to_quatern(image->sto_xyz, &image->quatern_b, &image->quatern_c, &image->quatern_d,
                          &image->qoffset_x, &image->qoffset_y, &image->qoffset_z, &image->dx,
                          &image->dy, &image->dz, &image->qfac);
  image->qform_code = image->sform_code = NIFTI_XFORM_SCANNER_ANAT;
  image->xyz_units = NIFTI_UNITS_MM;
  fmt::format_to_n(image->descrip, sizeof image->descrip - 1, "{}{}: {} in {}", signature,
                   version(), map.name, map.unit);
  return image;
}

template <class Header>
std::string header_bytes(nifti_image& image, int type,
                         int (*convert)(const nifti_image*, Header*)) {
  image.nifti_type = type;
  image.iname_offset = sizeof(Header) + 4;  // which say that no extension follows
  Header header;
  if (convert(&image, &header) != 0) throw Error("the map does not fit a NIfTI header");
  // The library leaves out the bytes by which readers notice a mangled line ending.
  if constexpr (sizeof header.magic == 8) std::memcpy(header.magic, "n+2\0\r\n\x1a\n", 8);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header).append(4, '\0');
}

/// NIfTI-1 if its floats can place the voxels, which they cannot in a survey's coordinates.
std::string make_header(const NamedMap& map) {
  const Image image = describe_map(map);
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(map.axes.centres[axis].front()) > 1e5 * map.spacing(axis)) {
      return header_bytes(*image, NIFTI_FTYPE_NIFTI2_1, nifti_convert_nim2n2hdr);
    }
  }
  return header_bytes(*image, NIFTI_FTYPE_NIFTI1_1, nifti_convert_nim2n1hdr);
}

void write_map(const OutputFile& output, const NamedMap& map) {
  const std::string header = make_header(map);
  const bool packed = lower_case(output.path().extension().string()) == ".gz";
  output.write([&](const fs::path& partial) {
    Stream file(gzopen(partial.c_str(), packed ? "wb1" : "wbT"), gzclose);
    if (!file || gzfwrite(header.data(), 1, header.size(), file.get()) != header.size() ||
        gzfwrite(map.values.data(), sizeof(float), map.values.size(), file.get()) !=
            map.values.size() ||
        gzclose(file.release()) != Z_OK) {
      throw Error("{}: cannot write: {}", output.path().string(), std::strerror(errno));
    }
  });
}

bool holds(const fs::path& path, std::string_view name) {
  const Stream file(fs::is_regular_file(path) ? gzopen(path.c_str(), "rb") : nullptr, gzclose);
  std::string start(sizeof(nifti_2_header), '\0');
  if (!file || gzfread(start.data(), 1, start.size(), file.get()) == 0) return false;
  int header_size = 0;
  std::memcpy(&header_size, start.data(), sizeof header_size);
  const bool second = header_size == sizeof(nifti_2_header);
  const std::string_view description =
      &start[second ? offsetof(nifti_2_header, descrip) : offsetof(nifti_1_header, descrip)];
  return (second || header_size == sizeof(nifti_1_header)) && description.starts_with(signature) &&
         description.find(fmt::format(": {}", name)) != std::string_view::npos;
}

void require_even_slices(const fs::path& path, std::vector<double> heights) {
  std::ranges::sort(heights);
  for (std::size_t i = 1; i + 1 < heights.size(); ++i) {
    const double step = (heights.back() - heights.front()) / double(heights.size() - 1);
    if (std::abs(heights[i] - heights.front() - double(i) * step) <= 0.01 * step) continue;
    throw InputError("{}: NIfTI cannot hold slices at uneven heights; write .h5 or .dcm",
                     path.string());
  }
}

Writer prepare_nifti(const fs::path& path, const Forecast& forecast, Claims& claims) {
  require_even_slices(path, forecast.slice_z);
  return file_per_map(path, forecast, claims, {holds, write_map});
}

}  // namespace
}  // namespace recon

#else
constexpr std::nullptr_t prepare_nifti = nullptr;
#endif

namespace recon {
extern const ResultFormat nifti_result{{".nii.gz", ".nii"}, "nifti_clib", prepare_nifti};
}
