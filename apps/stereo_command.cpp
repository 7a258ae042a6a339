#include "imaging/stereo.hpp"

#include <map>

#include "apps/imaging_options.hpp"

namespace recon {
namespace {

struct StereoArguments : ImagingOptions {
  std::string left;
  std::string right;
  std::string out;
  std::string right_out;
  std::string confidence_out;
  std::string disparities;
  std::string method = "sad";
  std::string prefilter = "gradient";
  std::string window;
  std::string penalties;
  double tolerance = StereoOptions{}.tolerance;
  double least_confidence = 0;
  bool fill = false;
  bool no_check = false;
  bool no_subpixel = false;
  bool no_median = false;
};

StereoOptions matching_for(const StereoArguments& options) {
  const std::map<std::string, Prefilter> prefilters{
      {"gradient", Prefilter::gradient}, {"rows", Prefilter::rows}, {"none", Prefilter::none}};
  const bool sad = options.method == "sad";
  StereoOptions matching{.method = sad ? StereoMethod::sad : StereoMethod::sgm,
                         .prefilter = prefilters.at(options.prefilter),
                         .subpixel = !options.no_subpixel,
                         .check = !options.no_check,
                         .tolerance = static_cast<float>(options.tolerance),
                         .least_confidence = static_cast<float>(options.least_confidence),
                         .fill = options.fill,
                         .median = !options.no_median,
                         .keep_right = !options.right_out.empty(),
                         .keep_confidence = !options.confidence_out.empty()};
  std::tie(matching.min_disparity, matching.max_disparity) =
      parse_pair(options.disparities, "--disparities", "MIN:MAX, such as -100:100");
  if (!(sad ? options.penalties : options.window).empty()) {
    throw InputError("--window belongs to --method sad, and --penalties to --method sgm");
  }
  if (const std::string& size = options.window; !size.empty()) {
    std::tie(matching.window_columns, matching.window_rows) =
        parse_pair(size.find('x') == std::string::npos ? size + 'x' + size : size, "--window",
                   "SIDE or WIDTHxHEIGHT");
  }
  if (!options.penalties.empty()) {
    std::tie(matching.step_penalty, matching.jump_penalty) =
        parse_pair(options.penalties, "--penalties", "STEP:JUMP");
  }
  return matching;
}

ExitStatus run(const StereoArguments& options) {
  const StereoOptions matching = matching_for(options);
  ImageReader left(options.left);
  ImageReader right(options.right);
  left.merge_channels();
  right.merge_channels();
  require_same_shape(left, right);
  const FrameShape all = left.layout().frames();
  require_valid(matching, all.columns);

  const ImageLayout layout{left.layout().shape};
  std::vector<ImageOutput> wanted{options.output(options.out, layout)};
  if (matching.keep_right) wanted.push_back(options.output(options.right_out, layout));
  if (matching.keep_confidence)
    wanted.push_back({ImageName(options.confidence_out), layout, ValueRange{0, 1}});
  ImageOutputs outputs(wanted, {left.name(), right.name()});

  const double count =
      std::min(1.0 + matching.max_disparity - matching.min_disparity, 2.0 * all.columns);
  const Device device = options.choose((matching.method == StereoMethod::sad ? 5e-10 : 2e-9) *
                                       (count + 16) * all.size());
  fmt::print("{}", outputs.write([&](std::span<ImageWriter> writers) {
    for_each_batch(all, [&](Index first, FrameShape shape) {
      const StereoMaps maps =
          match_stereo(left.read(device, first, shape), right.read(device, first, shape), matching);
      writers.front().append(maps.left);
      if (matching.keep_right) writers[1].append(maps.right);
      if (matching.keep_confidence) writers.back().append(maps.confidence);
    });
  }));
  return ExitStatus::done;
}

}  // namespace

Action stereo_command(Arguments& arguments) {
  const auto options = std::make_shared<StereoArguments>();
  const StereoOptions usual;
  arguments.required("LEFT", &options->left, "A PNG or file.h5:/dataset");
  arguments.required("RIGHT", &options->right, "The other view, with the same rows");
  arguments.required("OUT", &options->out,
                     "Gets d such that left(x) matches right(x − d); NaN where rejected");
  arguments.required("--disparities", &options->disparities,
                     "MIN:MAX, both included; either may be negative");
  arguments.choice("--method", &options->method, {"sad", "sgm"},
                   "Block matching, or the slower and more accurate semi-global matching");
  arguments.optional("--right", &options->right_out,
                     "Also write the right view's map: right(x) matches left(x + d)");
  arguments.optional("--confidence", &options->confidence_out,
                     "Also write the left map's confidence, from 0 to 1");
  arguments.optional("--fill", &options->fill,
                     "Fill rejected pixels from the background beside them");
  arguments.optional("--window", &options->window,
                     fmt::format("SIDE or WIDTHxHEIGHT, odd, for sad ({})", usual.window_columns));
  arguments.optional(
      "--penalties", &options->penalties,
      fmt::format("STEP:JUMP for sgm ({}:{})", usual.step_penalty, usual.jump_penalty));
  arguments.choice("--prefilter", &options->prefilter, {"gradient", "rows", "none"},
                   "Match gradients, normalised rows or the values");
  arguments.optional("--tolerance", &options->tolerance,
                     "Pixels by which the two views may disagree");
  arguments.optional("--min-confidence", &options->least_confidence, "Reject pixels below it");
  arguments.optional("--no-check", &options->no_check, "Do not compare the two views");
  arguments.optional("--no-subpixel", &options->no_subpixel, "Keep whole disparities");
  arguments.optional("--no-median", &options->no_median, "Skip the final 3×3 median");
  options->declare(arguments);
  return [options] { return run(*options); };
}

}  // namespace recon
