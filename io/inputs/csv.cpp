// Ray tables: a row for each ray, with the positions of its ends and its time.

#include <algorithm>
#include <array>

#include "io/text/text.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/tasks.hpp"

namespace recon {
namespace {

enum Column { sx, sy, sz, rx, ry, rz, tof, delay, sigma, columns };
constexpr std::array<std::string_view, columns> column_names{"sx", "sy",  "sz",    "rx",   "ry",
                                                             "rz", "tof", "delay", "sigma"};
constexpr const char* layout = "sx, sy[, sz], rx, ry[, rz], tof[, sigma]";
constexpr int most_title_lines = 1000;

Quantity quantity_of(int column) { return column < tof ? Quantity::length : Quantity::time; }

struct TableHeader {
  char delimiter = ',';
  int cells = 0;
  int known = 0;
  std::array<int, columns> place{-1, -1, -1, -1, -1, -1, -1, -1, -1};
  std::array<Heading, columns> headings;
  std::string repeated;

  [[nodiscard]] bool has(int column) const { return place[column] >= 0; }
};

TableHeader parse_header(std::string_view line, char delimiter) {
  // NumPy and MATLAB write it as a comment.
  if (line.starts_with('#') || line.starts_with('%')) line.remove_prefix(1);
  std::vector<std::string_view> cells;
  split(line, delimiter, cells);
  TableHeader header{delimiter};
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

TableHeader parse_header(std::string_view line) {
  TableHeader best;
  for (const char delimiter : {',', ';', '\t', '|', ' '}) {
    const TableHeader other = parse_header(line, delimiter);
    if (other.known > best.known) best = other;
  }
  return best;
}

/// The first line that names the columns. Titles and notes may come before it.
TableHeader find_header(TextLines& lines) {
  std::optional<TextLines> nearest;
  std::string complaint;
  for (int tried = 0; tried < most_title_lines && lines.next(); ++tried) {
    TableHeader header = parse_header(lines.line());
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
  throw InputError(
      "{} has no line of headings; add one with {}. If it holds positions or times alone, name it "
      "as `file` of that part of `input`",
      lines.name(), layout);
}

using RowCells = std::vector<std::string_view>;
/// By column, except that sx and rx hold all coordinates of their points, interleaved.
using ColumnValues = std::array<std::vector<double>, columns>;

std::vector<double> joined(std::vector<ColumnValues>& pieces, int column) {
  std::vector<Index> starts{0};
  for (const auto& piece : pieces) starts.push_back(starts.back() + std::ssize(piece[column]));
  std::vector<double> all = large_vector<double>(starts.back());
  run_tasks(std::ssize(pieces), [&](Index i) {
    const std::vector<double> piece = std::move(pieces[i][column]);
    std::ranges::copy(piece, all.begin() + starts[i]);
  });
  return all;
}

class TableReader {
 public:
  explicit TableReader(TextLines& lines)
      : lines_(lines), header_(find_header(lines)), headings_(lines.line()) {}

  Parts read() {
    RowCells cells;
    if (TextLines ahead = lines_; next_row(ahead, cells) && take_units(cells)) lines_ = ahead;
    resolve_units();
    if (TextLines ahead = lines_; !next_row(ahead, cells))
      ahead.refuse("no ray follows the headings");
    return parts(read_pieces());
  }

 private:
  /// On all threads. A faulty table is read again in one piece, to name its first faulty line.
  std::vector<ColumnValues> read_pieces() {
    std::vector<TextLines> pieces = lines_.pieces();
    std::vector<ColumnValues> values(pieces.size());
    try {
      run_tasks(std::ssize(pieces), [&](Index i) {
        TextLines own = pieces[i];  // a copy, to avoid false sharing
        values[i] = read_rows(own);
        pieces[i] = own;
      });
      if (TextLines::agree(pieces)) return values;
    } catch (const InputError&) {
      values.clear();
    }
    return {read_rows(lines_)};
  }

  ColumnValues read_rows(TextLines& lines) const {
    ColumnValues values;
    for (RowCells cells; next_row(lines, cells);) {
      for (int column = 0; column < columns; ++column) {
        if (!header_.has(column)) continue;
        const std::string_view cell = cells[header_.place[column]];
        const std::string_view name = column_names[column];
        if (column >= tof) {
          values[column].push_back(lines.number(cell, name));
        } else {
          values[column < rx ? sx : rx].push_back(factors_[column] *
                                                  lines.finite_number(cell, name));
        }
      }
    }
    return values;
  }

  bool next_row(TextLines& lines, RowCells& cells) const {
    while (lines.next()) {
      const std::string_view line = lines.line();
      if (line == headings_ || is_comment(line)) continue;
      split(line, header_.delimiter, cells);
      while (std::ssize(cells) > header_.cells && cells.back().empty()) cells.pop_back();
      const bool too_many = std::ssize(cells) > header_.cells;
      if (!too_many && std::ssize(cells) > std::ranges::max(header_.place)) return true;
      lines.refuse(fmt::format("{} values under {} headings; {}", cells.size(), header_.cells,
                               too_many ? "with decimal commas, put semicolons between the values"
                                        : "complete the row or begin it with #"));
    }
    return false;
  }

  /// Whether this row, under the headings, holds their units.
  bool take_units(const RowCells& cells) {
    std::array<Heading, columns> headings = header_.headings;
    for (int column = 0; column < columns; ++column) {
      if (!header_.has(column)) continue;
      const Heading cell = parse_heading(cells[header_.place[column]]);
      if (cell.name == "-") continue;
      const std::string& unit = cell.name.empty() ? cell.unit : cell.name;
      if (!find_unit(quantity_of(column), unit)) return false;
      if (!unit.empty()) headings[column].unit = unit;
    }
    header_.headings = headings;
    return true;
  }

  /// Positions are brought to the unit of sx.
  void resolve_units() {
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

  [[nodiscard]] Parts parts(std::vector<ColumnValues> pieces) const {
    Parts parts;
    parts.unit_place = "a unit in the heading (as in `tof [us]`)";
    for (const auto& [key, column] : {std::pair{"emitters", sx}, {"receivers", rx}}) {
      parts.set(key, table_of_points(lines_.name() + ": " + key, joined(pieces, column),
                                     header_.has(sz) ? 3 : 2, header_.headings[sx].unit));
    }
    for (const int column : {tof, delay, sigma}) {
      if (!header_.has(column)) continue;
      std::vector<double> values = joined(pieces, column);
      const Shape shape{std::ssize(values)};
      const std::string key(column_names[column]);
      parts.set(key, {array_in_memory(lines_.name() + ": " + key, shape, std::move(values)),
                      {header_.headings[column].unit}});
    }
    return parts;
  }

  TextLines& lines_;
  TableHeader header_;
  std::string_view headings_;  ///< their line, which comes again where tables were joined
  std::array<double, columns> factors_{};
};

}  // namespace

bool has_ray_headings(TextLines lines) {
  for (int tried = 0; tried < most_title_lines && lines.next(); ++tried) {
    if (parse_header(lines.line()).known >= 2) return true;
  }
  return false;
}

Parts parse_csv(TextLines lines) { return TableReader(lines).read(); }

}  // namespace recon
