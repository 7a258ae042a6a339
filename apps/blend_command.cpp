#include "imaging/blend.hpp"

#include <algorithm>
#include <map>

#include "apps/imaging_options.hpp"
#include "io/images/kernel_argument.hpp"

namespace recon {
namespace {

struct BlendArguments : ImagingOptions {
  std::vector<std::string> images;  ///< the inputs, then the output
  std::string alpha;
  bool mean = false;
  std::string weights;
  std::string overlay;
  std::string map_range;
};

using Readers = std::vector<ImageReader>;

/// Runs produce(writer, device) to make the one output. Blending is slower to send to a GPU than to
/// do, so `auto` keeps it on the CPU.
void write_output(const BlendArguments& options, const Readers& inputs, const ImageLayout& layout,
                  const std::function<void(ImageWriter&, Device)>& produce) {
  std::vector<ImageName> names;
  for (const ImageReader& input : inputs) {
    require_same_shape(inputs.front(), input);
    names.push_back(input.name());
  }
  ImageOutput output = options.output(options.images.back(), layout);
  output.likely_range = range_of(inputs.front().layout().type);
  const Device device = options.choose(0);
  fmt::print("{}", ImageOutputs({output}, names).write([&](std::span<ImageWriter> writers) {
    produce(writers[0], device);
  }));
}

double alpha_of(const BlendArguments& options) {
  const std::vector<double> numbers = parse_numbers(options.alpha, "", "--alpha");
  if (numbers.empty())
    throw InputError("give --alpha X for X·A + (1 − X)·B, or --mean or --overlay");
  return numbers.front();
}

void blend_two(const BlendArguments& options, Readers& inputs) {
  const double alpha = alpha_of(options);
  const ImageLayout layout = inputs[0].layout();
  if (inputs[1].layout().type != layout.type) {
    throw InputError("{} is {} and {} is {}; convert one to the other's type",
                     inputs[0].name().text, to_string(layout.type), inputs[1].name().text,
                     to_string(inputs[1].layout().type));
  }
  if (inputs[0].is_converted() || inputs[1].is_converted()) {
    fmt::print(
        stderr,
        "warning: only uint8, uint16, int16 and float32 keep their type; blending as float32\n");
  }
  write_output(options, inputs, layout, [&](ImageWriter& writer, Device device) {
    Array<std::byte> out;
    for_each_batch(layout.rows(), [&](Index first, FrameShape shape) {
      resized(out, device, shape.size() * pixel_bytes(layout.type));
      blend(inputs[0].read(device, first, shape), inputs[1].read(device, first, shape), alpha,
            {device, out.data(), layout.type, shape});
      writer.append(out);
    });
  });
}

/// add(first, end, sum) adds that range of the `count` terms. Partial sums are accumulated in
/// doubles, to bound the rounding error.
Array<float> sum_in_parts(Device device, Index size, Index count,
                          const std::function<void(Index, Index, Array<float>&)>& add) {
  constexpr Index part = 256;
  Array<float> sum(device, size);
  std::vector<double> total(count > part ? size : 0);
  for (Index first = 0; first < count; first += part) {
    sum.zero();
    add(first, std::min(count, first + part), sum);
    if (total.empty()) return sum;
    std::ranges::transform(total, sum.to_host(), total.begin(), std::plus{});
  }
  return {cpu, std::vector<float>(total.begin(), total.end())};
}

/// Of several images, or along the first axis of one.
void take_mean(const BlendArguments& options, Readers& inputs) {
  ImageLayout layout{inputs[0].layout().shape};
  const bool stacked = inputs.size() == 1;
  if (stacked && layout.shape.size() < 3) {
    throw InputError("{} is one frame; give a stack or several images", inputs[0].name().text);
  }
  const Index count = stacked ? layout.shape.front() : std::ssize(inputs);
  if (stacked) layout.shape.erase(layout.shape.begin());
  const std::vector<double> given = options.weights.empty()
                                        ? std::vector(count, 1.0)
                                        : parse_numbers(options.weights, ", ", "--weights");
  if (std::ssize(given) != count) {
    throw InputError("--weights: give one for each of the {} frames, not {}", count, given.size());
  }
  const std::vector<double> weights = normalised_weights(given);
  const FrameShape all = layout.rows();
  write_output(options, inputs, layout, [&](ImageWriter& writer, Device device) {
    for_each_batch(all, [&](Index first, FrameShape shape) {
      const Index together =
          stacked && shape == all ? std::max<Index>(batch_values / all.size(), 1) : 1;
      writer.append(
          sum_in_parts(device, shape.size(), count, [&](Index k, Index end, Array<float>& sum) {
            for (; k < end; k += together) {
              const FrameShape terms{std::min(together, end - k), 1,
                                     static_cast<int>(shape.size())};
              const Frames frames = stacked ? inputs[0].read(device, k * all.size() + first, terms)
                                            : inputs[k].read(device, first, terms);
              add_weighted(frames, std::span(weights).subspan(k, terms.frames), sum);
            }
          }));
    });
  });
}

ValueRange range_in(ImageReader& image) {
  ValueRange range = no_values;
  for_each_batch(image.layout().rows(), [&](Index first, FrameShape shape) {
    range = widened(range, image.read(cpu, first, shape));
  });
  return drawable(range);
}

void overlay_map(const BlendArguments& options, Readers& inputs) {
  ImageReader& map = inputs[0];
  ImageReader& base = inputs[1];
  for (ImageReader& input : inputs) input.merge_channels();
  const std::map<std::string, Colormap> colours{{"sequential", Colormap::sequential},
                                                {"heat", Colormap::heat},
                                                {"diverging", Colormap::diverging}};
  const std::optional<ValueRange> given = parse_range(options.map_range, "--map-range");
  const OverlayOptions style{range_in(base), given ? *given : range_in(map),
                             colours.at(options.overlay),
                             options.alpha.empty() ? OverlayOptions{}.opacity : alpha_of(options)};
  const FrameShape all = map.layout().frames();
  ImageLayout layout{map.layout().shape, PixelType::uint8};
  if (layout.shape.size() == 1) layout.shape.insert(layout.shape.begin(), 1);
  layout.shape.insert(layout.shape.end() - 2, 3);
  write_output(options, inputs, layout, [&](ImageWriter& writer, Device device) {
    Array<std::uint8_t> out;
    for_each_batch(all, [&](Index first, FrameShape shape) {
      overlay(base.read(device, first, shape), map.read(device, first, shape), style,
              resized(out, device, 3 * shape.size()));
      writer.append(out);
    });
  });
  fmt::print("colours span {:g} to {:g}, greys {:g} to {:g}\n", style.map.low, style.map.high,
             style.base.low, style.base.high);
}

ExitStatus run(const BlendArguments& options) {
  const bool mean = options.mean || !options.weights.empty();
  if (mean && !(options.alpha + options.overlay).empty()) {
    throw InputError("a mean takes neither --alpha nor --overlay; use --weights");
  }
  if (mean ? options.images.size() < 2 : options.images.size() != 3) {
    throw InputError("give {} and an output; see `recon blend --help`",
                     mean ? "one or more images" : "two images");
  }
  Readers inputs(options.images.begin(), options.images.end() - 1);
  (mean ? take_mean : options.overlay.empty() ? blend_two : overlay_map)(options, inputs);
  return ExitStatus::done;
}

}  // namespace

Action blend_command(Arguments& arguments) {
  const auto options = std::make_shared<BlendArguments>();
  arguments.required("IMAGES", &options->images, "A B OUT, each a PNG or file.h5:/dataset");
  arguments.optional("--alpha", &options->alpha, "X, for X·A + (1 − X)·B in the inputs' type");
  arguments.optional("--mean", &options->mean,
                     "The float32 mean of any number of images, or along the first axis of one");
  arguments.optional("--weights", &options->weights, "W1,W2,… for a weighted mean");
  arguments.choice("--overlay", &options->overlay, {"sequential", "heat", "diverging"},
                   "Colour A over a grey B, with --alpha as the opacity (0.5)");
  arguments.optional("--map-range", &options->map_range,
                     "LOW:HIGH, the values of A at the ends of the colours");
  options->declare(arguments);
  arguments.footer(
      "Examples:\n"
      "  recon blend a.png b.png mix.png --alpha 0.3\n"
      "  recon blend stack.h5:/frames mean.h5:/frame --mean\n"
      "  recon blend result.h5:/attenuation result.h5:/sound_speed fused.png --overlay heat");
  return [options] { return run(*options); };
}

}  // namespace recon
