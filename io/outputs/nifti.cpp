#include "io/outputs/result_formats.hpp"

#ifdef RECON_HAS_NIFTI
#include <nifti2_io.h>
#include <zlib.h>

#include <cstring>

#include "io/job/version.hpp"
#include "io/outputs/seal.hpp"
#include "io/text/lower_case.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/tasks.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

/// nifti_clib does not report a failed write, so it only makes the header.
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
  fmt::format_to_n(image->descrip, sizeof image->descrip - 1, "{}{} {}: {} in {}", signature,
                   version(), blank_seal, map.name, map.unit);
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

/// Raw deflate that ends on a whole byte, so that the next piece can follow it.
std::string deflated(std::string_view bytes, bool last) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string packed(deflateBound(&stream, bytes.size()) + 16, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = uInt(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = uInt(packed.size());
  deflate(&stream, last ? Z_FINISH : Z_SYNC_FLUSH);
  deflateEnd(&stream);
  return packed.substr(0, stream.total_out);
}

/// One gzip member, as every reader takes it, of pieces that are packed on all threads.
std::vector<std::string> gzipped(const std::vector<std::string_view>& pieces) {
  std::vector<std::string> packed(pieces.size() + 1);
  std::vector<uLong> sums(pieces.size());
  run_tasks(std::ssize(pieces), [&](Index i) {
    packed[i + 1] = deflated(pieces[i], i + 1 == std::ssize(pieces));
    sums[i] = crc32_z(0, reinterpret_cast<const Bytef*>(pieces[i].data()), pieces[i].size());
  });
  std::uint32_t sum = 0;
  std::uint32_t size = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    sum = crc32_combine(sum, sums[i], z_off_t(pieces[i].size()));
    size += pieces[i].size();
  }
  packed.front().assign("\x1f\x8b\x08\0\0\0\0\0\x04\x03", 10);
  for (const std::uint32_t word : {sum, size}) {
    for (const int shift : {0, 8, 16, 24}) packed.back() += char(word >> shift);
  }
  return packed;
}

void write_map(const OutputFile& output, const NamedMap& map) {
  constexpr std::size_t piece_bytes = 1 << 18;
  const std::string_view values(reinterpret_cast<const char*>(map.values.data()),
                                sizeof(float) * map.values.size());
  std::string header = make_header(map);
  seal(header, values);
  std::vector<std::string_view> pieces{header};
  for (std::size_t at = 0; at < values.size(); at += piece_bytes)
    pieces.push_back(values.substr(at, piece_bytes));
  if (lower_case(output.path().extension().string()) != ".gz") return output.write_pieces(pieces);
  const std::vector<std::string> packed = gzipped(pieces);
  output.write_pieces({packed.begin(), packed.end()});
}

bool holds(const fs::path& path, std::string_view name) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      fs::is_regular_file(path) ? gzopen(path.c_str(), "rb") : nullptr, gzclose);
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
