#include "imaging/convolve.hpp"

#include <map>
#include <numeric>

#include "apps/imaging_options.hpp"
#include "io/images/kernel_argument.hpp"

namespace recon {
namespace {

struct ConvolveArguments : ImagingOptions {
  std::string in;
  std::string kernel;
  std::string out;
  std::string border = "reflect";
  bool correlate = false;
  bool transpose = false;
  bool normalize = false;
};

FilterKernel kernel_for(const ConvolveArguments& options) {
  FilterKernel kernel = read_kernel(options.kernel);
  if (options.normalize) {
    const double sum = std::reduce(kernel.taps.begin(), kernel.taps.end());
    if (sum == 0) throw InputError("the kernel's taps sum to 0; leave out --normalize");
    for (double& tap : kernel.taps) tap /= sum;
  }
  return options.transpose ? transposed(kernel) : kernel;
}

ExitStatus run(const ConvolveArguments& options) {
  ImageReader in(options.in);
  const FilterKernel kernel = kernel_for(options);
  ImageOutput output = options.output(options.out, {in.layout().shape});
  output.likely_range = range_of(in.layout().type);
  std::vector inputs{in.name()};
  if (ImageName::is_one(options.kernel)) inputs.emplace_back(options.kernel);
  ImageOutputs outputs({output}, inputs);

  const FrameShape all = kernel.rows == 1 ? in.layout().rows() : in.layout().frames();
  // The CPU applies large kernels by FFT or separably, so its cost levels off near 400 taps.
  const Device device =
      options.choose(1e-11 * all.size() * std::min<Index>(std::ssize(kernel.taps), 400));
  const std::map<std::string, Border> borders{{"zero", Border::zero},
                                              {"replicate", Border::replicate},
                                              {"reflect", Border::reflect},
                                              {"wrap", Border::wrap}};
  const Filter filter(device, kernel, {borders.at(options.border), options.correlate});
  Array<float> out;
  fmt::print("{}", outputs.write([&](std::span<ImageWriter> writers) {
    for_each_batch(all, [&](Index first, FrameShape shape) {
      convolve(in.read(device, first, shape), filter, resized(out, device, shape.size()));
      writers[0].append(out);
    });
  }));
  return ExitStatus::done;
}

}  // namespace

Action convolve_command(Arguments& arguments) {
  const auto options = std::make_shared<ConvolveArguments>();
  arguments.required("IN", &options->in, "A PNG or file.h5:/dataset");
  arguments.required("KERNEL", &options->kernel, "See below");
  arguments.required("OUT", &options->out, "A PNG or file.h5:/dataset, which gets float32");
  arguments.choice("--border", &options->border, {"zero", "replicate", "reflect", "wrap"},
                   "What lies beyond the edges");
  arguments.optional("--correlate", &options->correlate, "Leave the kernel unflipped");
  arguments.optional("--transpose", &options->transpose,
                     "Turn the kernel, so that a row of taps runs down the columns");
  arguments.optional("--normalize", &options->normalize, "Scale the taps to a sum of 1");
  options->declare(arguments);
  arguments.footer(
      "Kernels:\n"
      "  gaussian:SIGMA[xSIGMA]   box:WIDTH[xHEIGHT]   sobel-x   sobel-y\n"
      "  bandpass:LOW:HIGH:TAPS   along rows, in cycles per sample\n"
      "  '1,2,1;2,4,2;1,2,1'      or such rows in a text file, a PNG or file.h5:/dataset");
  return [options] { return run(*options); };
}

}  // namespace recon
