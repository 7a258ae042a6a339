// Ray tables: a row for each ray, with the positions of its ends and its time.

#include <algorithm>
#include <array>

#include "io/inputs/formats.hpp"
#include "io/inputs/text.hpp"
#include "kernels/error.hpp"

namespace recon {
namespace {

enum Column { sx, sy, sz, rx, ry, rz, tof, delay, sigma, columns };
constexpr std::array<const char*, columns> column_names{"sx", "sy",  "sz",    "rx",   "ry",
                                                        "rz", "tof", "delay", "sigma"};
constexpr const char* layout = "sx, sy[, sz], rx, ry[, rz], tof[, sigma]";

Quantity quantity_of(int column) { return column < tof ? Quantity::length : Quantity::time; }

struct Header {
  char delimiter = ',';
  int cells = 0;
  int known = 0;
  std::array<int, columns> place{-1, -1, -1, -1, -1, -1, -1, -1, -1};
  std::array<Heading, columns> headings;
  std::string repeated;

  [[nodiscard]] bool has(int column) const { return place[column] >= 0; }
};

Header parse_header(std::string_view line, char delimiter) {
  // NumPy and MATLAB write it as a comment.
  if (line.starts_with('#') || line.starts_with('%')) line.remove_prefix(1);
  std::vector<std::string_view> cells;
  split(line, delimiter, cells);
  Header header{delimiter};
  for (std::size_t i = 0; i < cells.size(); ++i, ++header.cells) {
    std::string text(cells[i]);
    const bool unit_follows = delimiter == ' ' && i + 1 < cells.size() &&
                              (cells[i + 1].starts_with('[') || cells[i + 1].starts_with('('));
    if (unit_follows) text += cells[++i];
    const Heading heading = parse_heading(text);
    const auto column = std::ranges::find(column_names, heading.name) - column_names.begin();
    if (column == columns) continue;
    if (header.has(int(column))) header.repeated = heading.name;
    header.place[column] = header.cells;
    header.headings[column] = heading;
    ++header.known;
  }
  return header;
}

/// The first line that names the columns. Titles and notes may come before it.
Header find_header(TextLines& lines) {
  std::optional<TextLines> nearest;
  std::string complaint;
  for (int tried = 0; tried < 1000 && lines.next(); ++tried) {
    Header header;
    for (const char delimiter : {',', ';', '\t', '|', ' '}) {
      const Header other = parse_header(lines.line(), delimiter);
      if (other.known > header.known) header = other;
    }
    if (header.known < 2) continue;
    std::string lacking;
    for (const int column : {sx, sy, sz, rx, ry, rz, tof}) {
      const bool needed = column == sz || column == rz ? header.has(sz) || header.has(rz)
                                                       : column != tof || !header.has(delay);
      if (needed && !header.has(column)) lacking = column_names[column];
    }
    if (lacking.empty() && header.repeated.empty()) return header;
    nearest = lines;
    complaint = lacking.empty()
                    ? fmt::format("there are two columns {}; keep one", header.repeated)
                    : fmt::format("there is no column {}; name them {}", lacking, layout);
  }
  if (nearest) nearest->refuse(complaint);
  throw InputError("{} has no line of headings; add one with {}", lines.name(), layout);
}

class TableReader {
 public:
  explicit TableReader(TextLines& lines) : lines_(lines), header_(find_header(lines)) {}

  Parts read() {
    const std::string_view headings = lines_.line();
    bool first = true;
    while (lines_.next()) {
      const std::string_view line = lines_.line();
      if (line == headings || trimmed(line).starts_with('#') || line.starts_with('%')) continue;
      split(line, header_.delimiter, cells_);
      require_width();
      if (std::exchange(first, false)) {
        const bool only_units = take_units();
        settle_units();
        if (only_units) continue;
      }
      take_row();
    }
    if (values_[sx].empty()) lines_.refuse("no ray follows the headings");
    return parts();
  }

 private:
  void require_width() {
    while (std::ssize(cells_) > header_.cells && cells_.back().empty()) cells_.pop_back();
    if (std::ssize(cells_) > header_.cells) {
      lines_.refuse(fmt::format(
          "{} values under {} headings; with decimal commas, put semicolons between the values",
          cells_.size(), header_.cells));
    }
    if (std::ssize(cells_) <= std::ranges::max(header_.place)) {
      lines_.refuse(fmt::format("{} values under {} headings; complete the row or begin it with #",
                                cells_.size(), header_.cells));
    }
  }

  /// Whether this row, under the headings, holds their units.
  bool take_units() {
    std::array<Heading, columns> headings = header_.headings;
    for (int column = 0; column < columns; ++column) {
      if (!header_.has(column)) continue;
      const Heading cell = parse_heading(cells_[header_.place[column]]);
      if (cell.name == "-") continue;
      const std::string& unit = cell.name.empty() ? cell.unit : cell.name;
      if (!find_unit(quantity_of(column), unit)) return false;
      if (!unit.empty()) headings[column].unit = unit;
    }
    header_.headings = headings;
    return true;
  }

  /// Positions are brought to the unit of sx.
  void settle_units() {
    const Heading& first = header_.headings[sx];
    for (int column = 0; column < columns; ++column) {
      const Heading& heading = header_.headings[column];
      if (!header_.has(column)) continue;
      const double scale = lines_.scale(heading, quantity_of(column));
      factors_[column] = column < tof ? scale / lines_.scale(first, Quantity::length) : 1;
      if (column < tof && factors_[column] != 1 && (heading.unit.empty() || first.unit.empty())) {
        throw InputError("{}: only one of sx and {} states a unit; give both theirs", lines_.name(),
                         heading.name);
      }
    }
  }

  void take_row() {
    for (int column = 0; column < columns; ++column) {
      if (!header_.has(column)) continue;
      const std::string_view cell = cells_[header_.place[column]];
      if (column >= tof) {
        values_[column].push_back(lines_.number(cell, column_names[column]));
      } else {
        values_[column < rx ? sx : rx].push_back(factors_[column] *
                                                 lines_.finite_number(cell, column_names[column]));
      }
    }
  }

  Parts parts() {
    Parts parts;
    parts.unit_place = "a unit in the heading (as in `tof [us]`)";
    for (const auto& [key, column] : {std::pair{"emitters", sx}, {"receivers", rx}}) {
      parts.set(key, table_of_points(lines_.name() + ": " + key, std::move(values_[column]),
                                     header_.has(sz) ? 3 : 2, header_.headings[sx].unit));
    }
    for (const int column : {tof, delay, sigma}) {
      if (!header_.has(column)) continue;
      const Shape shape{std::ssize(values_[column])};
      parts.set(column_names[column], {array_in_memory(lines_.name() + ": " + column_names[column],
                                                       shape, std::move(values_[column])),
                                       {header_.headings[column].unit}});
    }
    return parts;
  }

  TextLines& lines_;
  Header header_;
  std::array<double, columns> factors_{};
  std::vector<std::string_view> cells_;
  std::array<std::vector<double>, columns> values_;  ///< sx and rx hold whole points
};

}  // namespace

Parts parse_csv(TextLines lines) { return TableReader(lines).read(); }

std::optional<Parts> read_csv(const InputFile& source) {
  if (!source.ends_in(".csv") && !source.ends_in(".tsv") && !source.ends_in(".txt")) return {};
  return parse_csv({read_text(source.file), source.file.string()});
}

}  // namespace recon
