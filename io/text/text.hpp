#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/arrays/size_limits.hpp"
#include "io/inputs/parts.hpp"
#include "io/text/lower_case.hpp"

// What tables in text files have in common.

namespace recon {

std::vector<char> read_text(const std::filesystem::path& path);

/// Without the spaces and quotes around it.
std::string_view trimmed(std::string_view text);

/// Whether it begins with # or %, but not with a spreadsheet's error such as #REF!.
bool is_comment(std::string_view line);

/// The trimmed cells of a line. The delimiter ' ' stands for any run of white space.
void split(std::string_view line, char delimiter, std::vector<std::string_view>& cells);

struct Heading {
  std::string name;  ///< in lower case
  std::string unit;  ///< may be empty
};

/// Such as "tof", "tof [us]", "tof (us)", "tof/us", "tof/(us)" or "tof_us".
Heading parse_heading(std::string_view text);

/// Steps through the lines that are not blank. A line break within a quoted cell does not end one.
/// Its errors name the file and the line.
class TextLines {
 public:
  TextLines(std::string_view text, std::string name, Index longest_line = most_line_bytes);

  /// False at the end.
  bool next();
  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] const std::string& name() const { return name_; }

  /// The lines that are left, in pieces for threads. Their line numbers are wrong.
  [[nodiscard]] std::vector<TextLines> pieces() const;
  /// Whether none ended within quotes, and no two have met different decimal marks.
  static bool agree(const std::vector<TextLines>& pieces);

  /// With a decimal point or comma, but the same throughout; NaN for a blank, NA and the like.
  double number(std::string_view cell, std::string_view column);
  /// As `number`, for a cell that may not be missing.
  double finite_number(std::string_view cell, std::string_view column);
  /// The factor to our unit.
  [[nodiscard]] double scale(const Heading& heading, Quantity quantity) const;

  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  void take_line();
  void take_quoted_breaks();

  std::string_view rest_;
  std::string_view line_;
  std::string name_;
  Index longest_line_;
  Index number_ = 0;
  bool has_open_quote_ = false;
  char last_ending_ = '\n';
  char decimal_mark_ = 0;
  Index mark_line_ = 0;  ///< where it was first seen
};

/// Positions, one after the other, as a part.
Part table_of_points(std::string where, std::vector<double> values, int dimensions,
                     std::string units);

// The parsers, apart from any file.
Parts parse_csv(TextLines lines);
bool has_ray_headings(TextLines lines);
SharedArray parse_numbers(TextLines lines);
Parts parse_sgt(TextLines lines);
bool begins_with_count(TextLines lines);

}  // namespace recon
