#include "io/images/kernel_argument.hpp"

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

FilterKernel from_rows(const std::vector<std::string_view>& rows, const std::string& subject) {
  FilterKernel kernel;
  for (const std::string_view row : rows) {
    const std::vector<double> taps = parse_numbers(row.substr(0, row.find('#')), ",; \t", subject);
    if (taps.empty()) continue;
    if (kernel.rows++ == 0) kernel.columns = taps.size();
    if (std::ssize(taps) != kernel.columns) {
      throw InputError("{}: row {} has {} taps and the first has {}; make them equally long",
                       subject, kernel.rows, taps.size(), kernel.columns);
    }
    kernel.taps.insert(kernel.taps.end(), taps.begin(), taps.end());
  }
  if (kernel.rows == 0) throw InputError("{} has no taps; {}", subject, forms);
  return kernel;
}

FilterKernel from_text_file(const std::string& path) {
  const std::vector<char> content = read_text(path);
  std::string_view text(content.data(), content.size());
  if (constexpr std::string_view mark = "\xEF\xBB\xBF"; text.starts_with(mark))
    text.remove_prefix(mark.size());
  if (text.find('\0') != std::string_view::npos)
    throw InputError("{} is not text; {}", path, forms);
  return from_rows(split(text, "\r\n"), path);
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
    return from_rows(split(argument, ";"), subject);
  }
  if (std::error_code ignored; std::filesystem::is_regular_file(argument, ignored))
    return from_text_file(argument);
  throw InputError("{} is no file and no known name; {}", subject, forms);
}

}  // namespace recon
