#include "io/maps/volume.hpp"

#ifdef RECON_HAS_NIFTI
#include <nifti2_io.h>
#endif

#include "io/arrays/array_file.hpp"
#include "io/text/lower_case.hpp"
#include "kernels/runtime/error.hpp"
#include "recon/core/context.hpp"

namespace recon {

bool is_nifti(const std::filesystem::path& path) {
  const std::string name = lower_case(path.filename().string());
  return name.ends_with(".nii") || name.ends_with(".nii.gz");
}

#ifdef RECON_HAS_NIFTI
namespace {

NumberType type_of(const nifti_image& image, const std::string& name) {
  const auto among = [&](std::initializer_list<int> codes) {
    return std::ranges::count(codes, image.datatype) > 0;
  };
  if (among({DT_FLOAT32, DT_FLOAT64})) return {true, true, image.nbyper};
  if (among({DT_INT8, DT_INT16, DT_INT32, DT_INT64})) return {false, true, image.nbyper};
  if (among({DT_UINT8, DT_UINT16, DT_UINT32, DT_UINT64})) return {false, false, image.nbyper};
  throw InputError("{} holds {}; save real numbers", name, nifti_datatype_string(image.datatype));
}

std::vector<float> values_of(nifti_image& image, const std::string& name) {
  const NumberType type = type_of(image, name);
  const double voxels = double(image.nx) * double(image.ny) * double(image.nz);
  require_memory(voxels * (type.bytes + 8), name, "crop it");
  if (double(image.nvox) != voxels)
    throw InputError("{} has more than three axes; save one volume", name);
  if (nifti_image_load(&image) != 0) throw InputError("{} is incomplete; copy it again", name);
  std::vector<float> values(image.nvox);
  copy_slab(type, image.data, {image.nvox}, hdf5::number_type<float>, values.data(),
            {{0}, {image.nvox}});
  if (image.scl_slope != 0) {
    for (float& value : values) value = float(image.scl_slope * value + image.scl_inter);
  }
  return values;
}

}  // namespace

Volume read_nifti(const std::filesystem::path& path) {
  const std::string name = path.string();
  array_format(path);  // names the reason if it cannot be opened
  nifti_set_debug_level(0);
  const std::unique_ptr<nifti_image, void (*)(nifti_image*)> image(
      nifti_image_read(path.c_str(), 0), nifti_image_free);
  if (!image) throw InputError("{} is not NIfTI; check that it is complete", name);
  image->nz = std::max<std::int64_t>(image->nz, 1);
  const std::vector<float> values = values_of(*image, name);

  const double metres = image->xyz_units == NIFTI_UNITS_METER    ? 1
                        : image->xyz_units == NIFTI_UNITS_MICRON ? 1e-6
                                                                 : 1e-3;
  const nifti_dmat44& to_world = image->sform_code > 0 ? image->sto_xyz : image->qto_xyz;
  const std::array lengths{image->nx, image->ny, image->nz};
  std::array<StoredAxis, 3> axes;
  Point spacing;
  Point first;
  Index stride = 1;
  for (int stored = 0; stored < 3; stride *= lengths[stored++]) {
    if (lengths[stored] == 1) continue;
    const Point step{to_world.m[0][stored], to_world.m[1][stored], to_world.m[2][stored]};
    const int axis = std::ranges::max({0, 1, 2}, {}, [&](int i) { return std::abs(step[i]); });
    if (axes[axis].length > 1 || !std::isnormal(norm(step)))
      throw InputError("{} has no usable orientation; resample it along x, y and z", name);
    axes[axis] = {lengths[stored], stride, step[axis] < 0};
    spacing.at(axis) = metres * norm(step);
    first.at(axis) =
        metres * (to_world.m[axis][3] + std::min(0.0, step[axis]) * double(lengths[stored] - 1));
  }
  Volume volume = arranged(name, values, axes);
  volume.axes = even_axes(volume.size, spacing, first);
  // The coordinates of any other scanner mean nothing to this one.
  volume.placed = std::string_view(image->descrip).starts_with("recon ");
  return volume;
}
#else
Volume read_nifti(const std::filesystem::path& path) {
  throw InputError(
      "{}: recon was built without nifti_clib; install it and build again, or save "
      "the map as HDF5",
      path.string());
}
#endif

}  // namespace recon
