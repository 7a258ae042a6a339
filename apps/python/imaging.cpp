#include "apps/python/bindings.hpp"
#include "imaging/blend.hpp"
#include "imaging/convolve.hpp"
#include "imaging/stereo.hpp"

namespace recon::python {
namespace {

template <class Memory, class AnyArray>
FrameView<Memory> frames_of(const AnyArray& array) {
  const std::size_t axes = array.ndim();
  if (axes < 2 || array.size() == 0) throw InputError("an image needs rows and columns");
  FrameShape shape{1, int(array.shape(axes - 2)), int(array.shape(axes - 1))};
  shape.frames = Index(array.size()) / shape.frame_size();
  for (const PixelType type :
       {PixelType::uint8, PixelType::uint16, PixelType::int16, PixelType::float32}) {
    if (with_pixel_type(type, []<class T>(T) { return nb::dtype<T>(); }) == array.dtype()) {
      return {device_of(array), array.data(), type, shape};
    }
  }
  throw InputError("images hold uint8, uint16, int16 or float32");
}

void convolve_into(
    const InArray& image,
    const nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>& taps,
    Border border, bool correlate, const OutArray<>& out, std::uintptr_t stream) {
  const Frames in = frames_of<const void>(image);
  Array<float> result = borrow(out);
  const FilterKernel kernel{
      int(taps.shape(0)), int(taps.shape(1)), {taps.data(), taps.data() + taps.size()}};
  const DeviceRestorer restorer;
  std::optional<Filter> filter;
  {
    const EngineCall call;
    filter.emplace(in.device, kernel, FilterOptions{border, correlate});
  }
  run_in_order(in.device, stream, [&] { convolve(in, *filter, result); });
}

void blend_into(const InArray& a, const InArray& b, double alpha, const OutArray<>& out,
                std::uintptr_t stream) {
  run_in_order(device_of(a), stream, [&] {
    blend(frames_of<const void>(a), frames_of<const void>(b), alpha, frames_of<void>(out));
  });
}

void stereo_into(const InArray& left, const InArray& right, const StereoOptions& options,
                 const std::vector<OutArray<>>& outs, std::uintptr_t stream) {
  run_in_order(device_of(left), stream, [&] {
    const StereoMaps maps =
        match_stereo(frames_of<const void>(left), frames_of<const void>(right), options);
    std::size_t next = 0;
    for (const Array<float>* map : {&maps.left, &maps.right, &maps.confidence}) {
      if (!map->empty()) borrow(outs.at(next++)).assign(*map);
    }
  });
}

}  // namespace

void bind_imaging(nb::module_& module) {
  nb::enum_<Border>(module, "Border")
      .value("zero", Border::zero)
      .value("replicate", Border::replicate)
      .value("reflect", Border::reflect)
      .value("wrap", Border::wrap);
  nb::enum_<StereoMethod>(module, "StereoMethod")
      .value("sad", StereoMethod::sad)
      .value("sgm", StereoMethod::sgm);
  nb::enum_<Prefilter>(module, "Prefilter")
      .value("gradient", Prefilter::gradient)
      .value("rows", Prefilter::rows)
      .value("none", Prefilter::none);
  nb::class_<StereoOptions>(module, "StereoOptions")
      .def(nb::init<>())
      .def_rw("min_disparity", &StereoOptions::min_disparity)
      .def_rw("max_disparity", &StereoOptions::max_disparity)
      .def_rw("method", &StereoOptions::method)
      .def_rw("prefilter", &StereoOptions::prefilter)
      .def_rw("window_columns", &StereoOptions::window_columns)
      .def_rw("window_rows", &StereoOptions::window_rows)
      .def_rw("step_penalty", &StereoOptions::step_penalty)
      .def_rw("jump_penalty", &StereoOptions::jump_penalty)
      .def_rw("subpixel", &StereoOptions::subpixel)
      .def_rw("check", &StereoOptions::check)
      .def_rw("tolerance", &StereoOptions::tolerance)
      .def_rw("least_confidence", &StereoOptions::least_confidence)
      .def_rw("fill", &StereoOptions::fill)
      .def_rw("median", &StereoOptions::median)
      .def_rw("keep_right", &StereoOptions::keep_right)
      .def_rw("keep_confidence", &StereoOptions::keep_confidence);
  module.def("convolve", convolve_into).def("blend", blend_into).def("stereo", stereo_into);
}

}  // namespace recon::python
