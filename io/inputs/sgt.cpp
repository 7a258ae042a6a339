// pyGIMLi's travel times: a counted list of points, then one of measurements between them.

#include <algorithm>
#include <cmath>

#include "io/text/text.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

using Headings = std::vector<Heading>;

/// The column of that name; -1 when there is none.
int place_of(const Headings& headings, std::string_view name) {
  const auto found = std::ranges::find(headings, name, &Heading::name);
  return found == headings.end() ? -1 : int(found - headings.begin());
}

bool names_points(const Headings& headings) {
  const auto is_axis = [](const Heading& one) {
    return one.name == "x" || one.name == "y" || one.name == "z";
  };
  return !headings.empty() && std::ranges::all_of(headings, is_axis);
}

bool names_measurements(const Headings& headings) {
  return place_of(headings, "s") >= 0 && place_of(headings, "g") >= 0;
}

class SgtReader {
 public:
  explicit SgtReader(TextLines& lines) : lines_(lines) {}

  Parts read() {
    parts_.unit_place = "a unit in the heading (as in `t/ms`)";
    const Index points = read_points();
    read_measurements(points);
    // Topography may follow, which begins with its count.
    if (next_row() && cells_.size() > 1)
      lines_.refuse("more rows than were counted; correct the count");
    return std::move(parts_);
  }

  /// Whether a lone number comes first, and then a row of several.
  bool begins_with_count() {
    const auto is_whole = [&] {
      return cells_[0].find_first_not_of("0123456789") == std::string_view::npos;
    };
    return next_row() && cells_.size() == 1 && is_whole() && next_row() && cells_.size() > 1;
  }

 private:
  /// Moves to the next line with values. A comment on the way that `names` accepts gives headings.
  bool next_row(bool (*names)(const Headings&) = nullptr) {
    while (lines_.next()) {
      const std::string_view line = lines_.line();
      const std::size_t hash = line.find('#');
      split(line.substr(0, hash), ' ', cells_);
      std::erase(cells_, "");
      if (!cells_.empty()) return true;
      if (names == nullptr || hash == std::string_view::npos) continue;
      const std::string_view comment = line.substr(hash + 1);
      split(comment.substr(0, comment.find('#')), ' ', cells_);
      Headings headings(cells_.size());
      std::ranges::transform(cells_, headings.begin(), parse_heading);
      for (Heading& heading : headings) {
        if (heading.name == "std" || heading.name == "error") heading.name = "err";
      }
      if (names(headings)) headings_ = headings;
    }
    return false;
  }

  Index read_count(const char* things) {
    const double count = next_row() && cells_.size() == 1 ? lines_.number(cells_[0], things) : 0;
    if (!(count >= 1 && count <= INT32_MAX && count == std::floor(count))) {
      lines_.refuse(fmt::format("expected the number of {}, alone on its line", things));
    }
    headings_.clear();
    return Index(count);
  }

  /// The first row fixes the headings, which are `usual` ones if no comment gave any.
  void read_row(Index row, Index count, bool (*names)(const Headings&), const Headings& usual) {
    if (!next_row(row == 0 ? names : nullptr)) {
      lines_.refuse(fmt::format("the file ends after {} of {} rows; it is cut short", row, count));
    }
    if (headings_.empty()) {
      headings_ = usual;
      headings_.resize(std::clamp<std::size_t>(cells_.size(), 2, usual.size()));
    }
    if (cells_.size() != headings_.size()) {
      lines_.refuse(
          fmt::format("row {} of {} has {} values for {} columns; check the count and the "
                      "line of headings, which begins with #",
                      row + 1, count, cells_.size(), headings_.size()));
    }
  }

  Index read_points() {
    const Index count = read_count("points");
    const Headings usual{{"x"}, {"y"}, {"z"}};
    std::vector<double> values;
    int dimensions = 2;
    for (Index row = 0; row < count; ++row) {
      read_row(row, count, names_points, usual);
      dimensions = place_of(headings_, "z") >= 0 ? 3 : 2;
      for (int axis = 0; axis < dimensions; ++axis) {
        const int at = place_of(headings_, usual[axis].name);
        values.push_back(at < 0 ? 0
                                : lines_.finite_number(cells_[at], usual[axis].name) *
                                      lines_.scale(headings_[at], Quantity::length));
      }
    }
    const Part points =
        table_of_points(lines_.name() + ": the points", std::move(values), dimensions, "m");
    parts_.set("emitters", points);
    parts_.set("receivers", points);
    return count;
  }

  double read_point_number(int at, Index points) {
    const std::string& column = headings_[at].name;
    const double number = lines_.finite_number(cells_[at], column);
    if (number < 1 || number > double(points) || number != std::floor(number)) {
      lines_.refuse(
          fmt::format("{} is {:g}, but the points count from 1 to {}", column, number, points));
    }
    return number - 1;
  }

  void read_measurements(Index points) {
    const Index count = read_count("measurements");
    const Headings usual{{"s"}, {"g"}, {"t"}};
    std::vector<double> pairs;
    std::vector<double> times;
    std::vector<double> errors;
    std::vector<Index> invalid;
    read_row(0, count, names_measurements, usual);
    const auto places = [&](auto... names) { return std::array{place_of(headings_, names)...}; };
    const auto [s, g, t, err, valid] = places("s", "g", "t", "err", "valid");
    if (t < 0) lines_.refuse("there is no column t, for the times");
    const auto value = [&](int at, double otherwise) {
      return at < 0 ? otherwise : lines_.number(cells_[at], headings_[at].name);
    };
    for (Index row = 0; row < count; ++row) {
      if (row > 0) read_row(row, count, names_measurements, usual);
      pairs.push_back(read_point_number(s, points));
      pairs.push_back(read_point_number(g, points));
      times.push_back(value(t, NAN));
      if (err >= 0) errors.push_back(value(err, 0));
      if (value(valid, 1) == 0) invalid.push_back(row);
    }
    // pyGIMLi writes zeros throughout for data whose validity it never checked.
    if (std::ssize(invalid) == count) invalid.clear();
    if (err >= 0 && headings_[err].unit == "%") {
      for (Index row = 0; row < count; ++row) errors[row] *= times[row] / 100;
      headings_[err].unit = headings_[t].unit;
    }
    for (const Index row : invalid) times[row] = NAN;
    const auto add = [&](const char* key, const char* column, std::vector<double>& values) {
      parts_.set(key, {array_in_memory(lines_.name() + ": " + column, {count}, std::move(values)),
                       {headings_[place_of(headings_, column)].unit}});
    };
    parts_.set("pairs", {array_in_memory(lines_.name() + ": s and g", {count, 2}, std::move(pairs)),
                         {.axes = {"pair", "end"}}});
    add("tof", "t", times);
    // pyGIMLi writes zeros for errors that were never estimated.
    if (std::ranges::count(errors, 0) < std::ssize(errors)) add("sigma", "err", errors);
  }

  TextLines& lines_;
  Headings headings_;
  std::vector<std::string_view> cells_;
  Parts parts_;
};

}  // namespace

bool begins_with_count(TextLines lines) { return SgtReader(lines).begins_with_count(); }

Parts parse_sgt(TextLines lines) { return SgtReader(lines).read(); }

}  // namespace recon
