// One array of a scan as text, in rows and columns.

#include "io/inputs/input_formats.hpp"
#include "io/text/text.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

bool names_axes(const std::vector<std::string_view>& cells) {
  std::string names;
  for (const std::string_view cell : cells) names += lower_case(cell) + ' ';
  return names == "x y " || names == "x y z ";
}

}  // namespace

SharedArray parse_numbers(TextLines lines) {
  std::vector<double> values;
  Shape shape{0, 0};
  char delimiter = 0;
  bool trailing = true;  // whether every row ends in a delimiter
  for (std::vector<std::string_view> cells; lines.next();) {
    if (is_comment(lines.line())) continue;
    for (const char mark : {';', '\t', ',', ' '}) {
      if (delimiter == 0 && lines.line().find(mark) != std::string_view::npos) delimiter = mark;
    }
    split(lines.line(), delimiter, cells);
    if (shape[0] == 0 && names_axes(cells)) continue;
    if (shape[0]++ == 0) shape[1] = std::ssize(cells);
    if (std::ssize(cells) != shape[1])
      lines.refuse(fmt::format("{} values after rows of {}; fill the gaps with NaN", cells.size(),
                               shape[1]));
    trailing = trailing && cells.back().empty();
    for (const std::string_view cell : cells)
      values.push_back(lines.number(cell, "a table of numbers alone"));
  }
  if (values.empty()) lines.refuse("there are no numbers; save it again");
  if (trailing) {
    for (Index i = 0; i < shape[0] * (shape[1] - 1); ++i)
      values[i] = values[i + i / (shape[1] - 1)];
    values.resize(shape[0] * --shape[1]);
  }
  return array_in_memory(lines.name(), shape, std::move(values));
}

SharedArray read_numbers(const InputFile& source) {
  if (!source.is_text_table()) return nullptr;
  const std::vector<char> text = read_text(source.file);
  const TextLines lines({text.data(), text.size()}, source.file.string());
  return has_ray_headings(lines) ? nullptr : parse_numbers(lines);
}

}  // namespace recon
