#include "io/images/kernel_argument.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/images/image_file.hpp"
#include "io/text/text.hpp"

namespace recon {
namespace {

constexpr std::string_view forms =
    "write gaussian:SIGMA[xSIGMA], box:WIDTH[xHEIGHT], sobel-x, sobel-y, bandpass:LOW:HIGH:TAPS, "
    "rows of numbers such as '1,2;3,4', a text file of those, a PNG or file.h5:/dataset";

/// Without empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (end > 0) pieces.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

FilterKernel from_image(const std::string& argument) {
  ImageReader reader(argument);
  reader.merge_channels();
  const FrameShape shape = reader.layout().frames();
  if (shape.frames != 1)
    throw InputError("{} holds {}, but a kernel is one", argument, to_string(shape));
  const Frames frame = reader.read(cpu, 0, shape);
  return with_pixel_type(frame.type, [&]<class T>(T) {
    const auto* const taps = static_cast<const T*>(frame.data);
    return FilterKernel{shape.rows, shape.columns, {taps, taps + shape.size()}};
  });
}

FilterKernel from_rows(std::string_view text, const std::string& name) {
  // A long filter is one long line.
  const SharedArray table = parse_numbers(TextLines(text, name, std::ssize(text)));
  FilterKernel kernel{int(table->shape()[0]), int(table->shape()[1]), table->values<double>()};
  if (kernel.taps.empty()) throw InputError("{} has no taps; {}", name, forms);
  const auto gap = std::ranges::find_if(kernel.taps, [](double x) { return !std::isfinite(x); });
  if (gap != kernel.taps.end()) {
    throw InputError("{}: row {} has a tap that is blank or not finite; give it a value", name,
                     (gap - kernel.taps.begin()) / kernel.columns + 1);
  }
  return kernel;
}

FilterKernel from_text_file(const std::string& path) {
  const std::vector<char> content = read_text(path);
  const std::string_view text(content.data(), content.size());
  FilterKernel kernel = from_rows(text, path);
  bool may_be_fractions = kernel.columns == 2 && text.find("0,") != std::string_view::npos &&
                          text.find_first_of(".;") == std::string_view::npos;
  for (int row = 0; may_be_fractions && row < kernel.rows; ++row)
    may_be_fractions = kernel.taps[2 * row] == 0;
  if (may_be_fractions) {
    throw InputError("{}: a row such as 0,25 may be one tap or two; write 0.25 or 0;25", path);
  }
  return kernel;
}

std::optional<FilterKernel> from_name(std::string_view argument, const std::string& subject) {
  if (argument == "sobel" || argument == "sobel-x") return sobel_kernel();
  if (argument == "sobel-y") return transposed(sobel_kernel());
  const std::string_view name = argument.substr(0, argument.find(':'));
  if (name != "gaussian" && name != "box" && name != "bandpass") return std::nullopt;
  const std::vector<double> numbers = parse_numbers(argument.substr(name.size()), ":x", subject);
  if (name == "bandpass" ? numbers.size() != 3 : numbers.empty() || numbers.size() > 2) {
    throw InputError("{} has the wrong number of sizes; {}", subject, forms);
  }
  if (name == "gaussian") return gaussian_kernel(numbers.front(), numbers.back());
  const int last = whole_number(numbers.back(), subject);
  if (name == "box") return box_kernel(whole_number(numbers.front(), subject), last);
  return band_pass_kernel(numbers[0], numbers[1], last);
}

}  // namespace

std::vector<double> parse_numbers(std::string_view text, std::string_view separators,
                                  std::string_view subject) {
  std::vector<double> numbers;
  for (const std::string_view piece : split(text, separators)) {
    const auto [end, error] = std::from_chars(piece.begin() + piece.starts_with('+'), piece.end(),
                                              numbers.emplace_back());
    if (error != std::errc{} || end != piece.end() || !std::isfinite(numbers.back())) {
      throw InputError("{}: '{}' is not a finite number", subject, piece.substr(0, 40));
    }
  }
  return numbers;
}

int whole_number(double number, std::string_view subject) {
  if (number != std::round(number) || std::abs(number) > 1e9) {
    throw InputError("{}: {} is not a whole number of up to 9 digits", subject, number);
  }
  return static_cast<int>(number);
}

FilterKernel read_kernel(const std::string& argument) {
  const std::string subject = fmt::format("the kernel '{}'", argument);
  if (ImageName::is_one(argument)) return from_image(argument);
  if (const auto named = from_name(argument, subject)) return *named;
  if (argument.find_first_not_of("0123456789+-.eE,; ") == std::string::npos) {
    std::string lines = argument;
    std::ranges::replace(lines, ';', '\n');
    return from_rows(lines, subject);
  }
  if (std::error_code ignored; std::filesystem::is_regular_file(argument, ignored))
    return from_text_file(argument);
  throw InputError("{} is no file and no known name; {}", subject, forms);
}

}  // namespace recon
