#include "apps/imaging_options.hpp"

#include <omp.h>

#include "apps/console.hpp"
#include "io/images/kernel_argument.hpp"

namespace recon {

void ImagingOptions::declare(Arguments& arguments) {
  arguments.optional("--device", &device, "auto, cpu, cuda[:N] or opencl[:N]");
  arguments.optional("--range", &range,
                     "LOW:HIGH, the values that black and white stand for when floats go to a PNG");
}

ImageOutput ImagingOptions::output(const std::string& argument, ImageLayout layout) const {
  return {ImageName(argument), std::move(layout), parse_range(range, "--range")};
}

Device ImagingOptions::choose(double cpu_seconds) const {
  Console console;
  return choose_device(device, cpu_seconds / omp_get_max_threads(),
                       console.observer("--device auto").warn);
}

std::pair<int, int> parse_pair(const std::string& text, const std::string& option,
                               const std::string& form) {
  const std::vector<double> numbers = parse_numbers(text, ":x", option);
  if (numbers.size() != 2) throw InputError("{} {}: write {}", option, text, form);
  return {whole_number(numbers[0], option), whole_number(numbers[1], option)};
}

std::optional<ValueRange> parse_range(const std::string& text, const std::string& option) {
  if (text.empty()) return std::nullopt;
  const std::vector<double> ends = parse_numbers(text, ":", option);
  if (ends.size() != 2 || ends[0] >= ends[1]) {
    throw InputError("{} {}: write LOW:HIGH, the lower value first", option, text);
  }
  return ValueRange{ends[0], ends[1]};
}

void for_each_batch(FrameShape all, const std::function<void(Index, FrameShape)>& action) {
  const Index together = std::max<Index>(batch_values / all.frame_size(), 1);
  Console console;
  const Observer observer = console.observer("");
  for (Index first = 0; first < all.frames; first += together) {
    action(first * all.frame_size(),
           {std::min(together, all.frames - first), all.rows, all.columns});
    if (first + together < all.frames)
      observer.progress("frames", 1.0 * (first + together) / all.frames);
  }
}

}  // namespace recon
