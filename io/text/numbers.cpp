// One array of a scan, or a filter's kernel, as text, in rows and columns.

#include "io/text/text.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

bool names_axes(const std::vector<std::string_view>& cells) {
  std::string names;
  for (const std::string_view cell : cells) names += lower_case(cell) + ' ';
  return names == "x y " || names == "x y z ";
}

std::string_view without_note(std::string_view line) {
  const std::size_t hash = line.find('#');
  return hash != std::string_view::npos && is_comment(line.substr(hash)) ? line.substr(0, hash)
                                                                         : line;
}

/// That of the row before, if this row has it too. After any other, a comma is a decimal mark.
char delimiter_of(std::string_view row, char before) {
  for (const char mark : {before, ';', '|', '\t', before == 0 ? ',' : before, ' '}) {
    if (mark != 0 && row.find(mark) != std::string_view::npos) return mark;
  }
  return before;
}

}  // namespace

SharedArray parse_numbers(TextLines lines) {
  std::vector<double> values;
  Shape shape{0, 0};
  char delimiter = 0;
  bool trailing = true;  // whether every row ends in a delimiter
  for (std::vector<std::string_view> cells; lines.next();) {
    if (is_comment(lines.line())) continue;
    const std::string_view row = without_note(lines.line());
    delimiter = delimiter_of(row, delimiter);
    split(row, delimiter, cells);
    if (shape[0] == 0 && names_axes(cells)) continue;
    if (shape[0]++ == 0) shape[1] = std::ssize(cells);
    if (std::ssize(cells) != shape[1])
      lines.refuse(fmt::format("{} values after rows of {}; make the rows equally long",
                               cells.size(), shape[1]));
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

}  // namespace recon
