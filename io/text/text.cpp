#include "io/text/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>

#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view byte_order_mark = "\ufeff";
constexpr std::string_view no_break_space = "\u00a0";
constexpr std::string_view minus_sign = "\u2212";
constexpr std::string_view marks_of_missing[] = {"",     "na",   "n/a", "#n/a",
                                                 "null", "none", "-",   "--"};

bool is_space(char c) { return c == ' ' || c == '\t'; }

/// Of the cell that opens at `open`. Within it, a quote is written twice.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t at = text.find('"', open + 1);
  while (at != npos && text.substr(at).starts_with("\"\"")) at = text.find('"', at + 2);
  return at;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

/// Normalises a Unicode minus, a decimal comma and Fortran's exponent D.
std::string respelled(std::string_view cell) {
  std::string text = lower_case(cell);
  if (text.starts_with(minus_sign)) text.replace(0, minus_sign.size(), "-");
  std::ranges::replace(text, ',', '.');
  std::ranges::replace(text, 'd', 'e');
  return text;
}

}  // namespace

std::vector<char> read_text(const std::filesystem::path& path) {
  const auto size = std::filesystem::file_size(path);
  // Numbers take several times the room of their shortest spelling.
  require_memory(4 * double(size), path.string() + ": the table");
  std::vector<char> text = large_vector<char>(size);
  if (!std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text))) {
    throw InputError("{}: cannot read: {}", path.string(), std::strerror(errno));
  }
  return text;
}

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](unsigned char c) { return c > '\'' && c < 0x80; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  const auto is_padding = [](char c) { return is_space(c) || c == '"' || c == '\''; };
  for (std::size_t before = 0;
       !text.empty() && std::exchange(before, text.size()) != text.size();) {
    if (is_padding(text.front())) text.remove_prefix(1);
    if (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
  }
  return text;
}

bool is_comment(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('#')) return line.starts_with('%');
  const std::string_view first = trimmed(line.substr(0, line.find_first_of(" \t,;|")));
  return first != "#N/A" && !first.ends_with('!') && !first.ends_with('?');
}

void split(std::string_view line, char delimiter, std::vector<std::string_view>& cells) {
  cells.clear();
  const char other = delimiter == ' ' ? '\t' : delimiter;
  for (std::size_t at = 0; at <= line.size(); ++at) {
    const std::size_t start = at;
    for (; at < line.size() && line[at] != delimiter && line[at] != other; ++at) {
      // Elsewhere in a cell, a quote may stand for inches.
      if (line[at] == '"' && line.find_first_not_of(" \t", start) == at)
        at = std::min(closing_quote(line, at), line.size() - 1);
    }
    if (delimiter != ' ' || at > start) cells.push_back(trimmed(line.substr(start, at - start)));
  }
}

Heading parse_heading(std::string_view text) {
  const std::size_t mark = text.find_first_of("[(/_");
  Heading heading{lower_case(trimmed(text.substr(0, mark)))};
  if (mark == npos) return heading;
  std::string_view rest = text.substr(mark + 1);
  if (rest.starts_with('(') || rest.starts_with('[')) rest.remove_prefix(1);
  heading.unit = trimmed(rest.substr(0, rest.find_first_of("])")));
  const bool is_unit =
      find_unit(Quantity::length, heading.unit) || find_unit(Quantity::time, heading.unit);
  return text[mark] == '_' && !is_unit ? Heading{lower_case(text)} : heading;
}

TextLines::TextLines(std::string_view text, std::string name, Index longest_line)
    : rest_(text), name_(std::move(name)), longest_line_(longest_line) {
  if (text.substr(0, 4096).find('\0') != npos) {
    throw InputError("{} is not plain text; save it as UTF-8", name_);
  }
}

void TextLines::take_line() {
  line_ = rest_.substr(0, longest_line_ + 1);
  // Searching for the last line ending first keeps the search for the other within one line.
  for (const char ending : {last_ending_, last_ending_ == '\n' ? '\r' : '\n'})
    line_ = line_.substr(0, line_.find(ending));
  if (line_.size() < rest_.size()) last_ending_ = rest_[line_.size()];
  rest_.remove_prefix(line_.size());
  rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<std::size_t>(1, rest_.size()));
  ++number_;
  if (std::ssize(line_) > longest_line_) {
    refuse(fmt::format("the line is longer than {} bytes; give each ray its own", longest_line_));
  }
}

/// Only quotes around a whole cell count (RFC 4180), so that a stray one cannot swallow rows.
void TextLines::take_quoted_breaks() {
  const std::string_view text =
      std::string_view(line_.begin(), rest_.end()).substr(0, longest_line_);
  const auto is_edge = [&](std::size_t at) {
    return at >= text.size() || std::string_view(",;\t|\r\n").find(text[at]) != npos;
  };
  for (std::size_t open = line_.find('"'); open != npos; open = line_.find('"', open + 1)) {
    if (open > 0 && !is_edge(text.find_last_not_of(' ', open - 1))) continue;
    const std::size_t close = closing_quote(text, open);
    has_open_quote_ = has_open_quote_ || close == npos;
    if (close == npos || (close >= line_.size() && !is_edge(close + 1))) return;
    while (line_.size() <= close) {
      take_line();
      line_ = {text.begin(), line_.end()};
    }
    open = close;
  }
}

bool TextLines::next() {
  while (!rest_.empty()) {
    take_line();
    if (line_.starts_with(byte_order_mark)) line_.remove_prefix(byte_order_mark.size());
    if (line_.find('"') != npos && !is_comment(line_)) take_quoted_breaks();
    if (line_.starts_with("```")) continue;                        // pasted from a page
    if (line_.size() == 5 && line_.starts_with("sep=")) continue;  // a hint for Excel
    if (line_.find_first_not_of(" \t,;|\"\x1a") != npos) return true;
  }
  line_ = {};
  return false;
}

std::vector<TextLines> TextLines::pieces() const {
  constexpr std::size_t least_bytes = 1 << 18;
  std::vector<TextLines> all;
  for (std::string_view left = rest_; !left.empty(); left.remove_prefix(all.back().rest_.size())) {
    all.emplace_back(*this).rest_ = left.substr(0, left.find_first_of("\r\n", least_bytes));
  }
  return all;
}

bool TextLines::agree(const std::vector<TextLines>& pieces) {
  const auto met = [&](char mark) {
    return std::ranges::count(pieces, mark, &TextLines::decimal_mark_) > 0;
  };
  return (!met('.') || !met(',')) && std::ranges::none_of(pieces, &TextLines::has_open_quote_);
}

double TextLines::number(std::string_view cell, std::string_view column) {
  std::optional<double> value = parse_number(cell);
  if (value && decimal_mark_ == '.') return *value;
  char mark = cell.find('.') != npos ? '.' : 0;
  if (!value) {
    if (std::ranges::count(marks_of_missing, lower_case(cell)) > 0) return NAN;
    value = parse_number(respelled(cell));
    if (cell.find(',') != npos) mark = ',';
  }
  if (!value) {
    refuse(fmt::format("{}: '{}' is not a number; write one such as 1250.5, and begin notes with #",
                       column, cell.substr(0, 40)));
  }
  if (mark != 0 && decimal_mark_ == 0)
    std::tie(decimal_mark_, mark_line_) = std::pair(mark, number_);
  if (mark != 0 && mark != decimal_mark_) {
    refuse(
        fmt::format("{}: '{}' has '{}' where line {} has '{}'; use one decimal mark, and no "
                    "separator of thousands",
                    column, cell, mark, mark_line_, decimal_mark_));
  }
  return *value;
}

double TextLines::finite_number(std::string_view cell, std::string_view column) {
  const double value = number(cell, column);
  if (!std::isfinite(value))
    refuse(fmt::format("{} needs a value; add it or drop the row", column));
  return value;
}

double TextLines::scale(const Heading& heading, Quantity quantity) const {
  if (const auto unit = find_unit(quantity, heading.unit)) return unit->scale;
  refuse(fmt::format("{} has the unit '{}'; use one of {}, where u may stand for µ", heading.name,
                     heading.unit, unit_names(quantity)));
}

void TextLines::refuse(const std::string& reason) const {
  throw InputError("{}:{}: {}", name_, std::max<Index>(1, number_), reason);
}

Part table_of_points(std::string where, std::vector<double> values, int dimensions,
                     std::string units) {
  const Shape shape{std::ssize(values) / dimensions, dimensions};
  return {array_in_memory(std::move(where), shape, std::move(values)),
          {std::move(units), {"element", "coordinate"}}};
}

}  // namespace recon
