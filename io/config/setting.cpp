#include "io/config/setting.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "io/config/yaml_tree.hpp"
#include "io/text/lower_case.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

std::size_t edit_distance(std::string_view typed, std::string_view known) {
  std::vector<std::size_t> row(known.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char letter : typed) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replace = diagonal + std::size_t(std::tolower(letter) != known[j - 1]);
      diagonal = std::exchange(row[j], std::min({replace, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// "did you mean 'x'?" if one of the words is close, else a list of them.
std::string suggest(const std::string& typed, const std::vector<std::string>& words) {
  const auto distance = [&](const std::string& word) { return edit_distance(typed, word); };
  const std::string& nearest = *std::ranges::min_element(words, {}, distance);
  if (distance(nearest) <= 2) return fmt::format("did you mean '{}'?", nearest);
  return fmt::format("use one of {}", fmt::join(words, ", "));
}

std::string cure_for_key(const std::string& typed, const std::vector<std::string>& keys) {
  if (typed.find(':') != std::string::npos) return "put a space after the colon";
  const std::size_t dot = typed.find('.');
  if (dot == std::string::npos) return suggest(typed, keys);
  return fmt::format("write it as `{}: {{{}: ...}}`", typed.substr(0, dot), typed.substr(dot + 1));
}

}  // namespace

struct Setting::Place {
  YAML::Node node;
  fs::path file;
  std::vector<std::string> overridden;  ///< keys
  std::string key;
  int line = 0;  ///< from 1; 0 when unknown

  [[nodiscard]] Place inside(const std::string& name, const YAML::Node& value,
                             YAML::Mark at) const {
    const bool joined = key.empty() || name.starts_with('[');
    return {value, file, overridden, key + (joined ? "" : ".") + name, at.line + 1};
  }

  [[nodiscard]] std::string where() const {
    const auto covers = [&](const std::string& set) {
      return key == set || key.starts_with(set + '.') || key.starts_with(set + '[') ||
             (line == 0 && set.starts_with(key + '.'));
    };
    if (file.empty() || std::ranges::any_of(overridden, covers)) return "--set " + key;
    return file.string() + (line > 0 ? fmt::format(":{}", line) : "") + (key.empty() ? "" : ": ") +
           key;
  }
};

Setting::Setting(Place place) : place_(std::make_shared<const Place>(std::move(place))) {}

Setting Setting::load(const fs::path& file, const std::vector<std::string>& overrides) {
  Place root{file.empty() ? YAML::Node(YAML::NodeType::Map) : load_yaml(file), file};
  if (!root.node.IsMap()) Setting(root).refuse("expected lines of `key: value`");
  for (const std::string& text : overrides) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || equals == 0) {
      throw InputError("--set {}: write key=value, such as solver.method=lsqr", text);
    }
    const std::string& key = root.overridden.emplace_back(text.substr(0, equals));
    root.node.reset(with_override(root.node, key, text.substr(equals + 1)));
  }
  return Setting(root);
}

void Setting::refuse(const std::string& reason) const {
  throw InputError("{}: {}", place_->where(), reason);
}

const fs::path& Setting::file() const { return place_->file; }

Setting::operator bool() const { return !place_->node.IsNull(); }

bool Setting::is_list() const { return place_->node.IsSequence(); }

bool Setting::is_section() const { return place_->node.IsMap(); }

bool Setting::is_fixed() const { return bool(*this) && place_->node.Scalar() != "auto"; }

void Setting::allow(const std::vector<std::string>& keys) const {
  if (!is_fixed()) return;
  if (!place_->node.IsMap()) {
    refuse(fmt::format("expected a section with the keys {}", fmt::join(keys, ", ")));
  }
  std::set<std::string> seen;
  for (const auto& entry : place_->node) {
    const std::string& name = entry.first.Scalar();
    const Setting here(place_->inside(name, entry.second, entry.first.Mark()));
    if (std::ranges::find(keys, name) == keys.end()) {
      here.refuse("unknown key; " + cure_for_key(name, keys));
    }
    if (!seen.insert(name).second) here.refuse("given twice; keep one");
  }
}

Setting Setting::operator[](const std::string& key) const {
  if (place_->node.IsMap()) {
    for (const auto& entry : place_->node) {
      if (entry.first.Scalar() != key) continue;
      return Setting(place_->inside(key, entry.second, entry.first.Mark()));
    }
  }
  Place absent = place_->inside(key, YAML::Node(), {});
  absent.line = place_->line;
  return Setting(absent);
}

std::vector<Setting> Setting::items() const {
  if (!is_list()) refuse("expected a list in brackets, such as [1, 2]");
  std::vector<Setting> found;
  for (const YAML::Node& item : place_->node) {
    found.push_back(Setting(place_->inside(fmt::format("[{}]", found.size()), item, item.Mark())));
  }
  return found;
}

std::string Setting::text() const {
  if (!*this || (place_->node.IsScalar() && place_->node.Scalar().empty()))
    refuse("missing; give it a value");
  if (!place_->node.IsScalar()) refuse("expected one value, not a list or a section");
  return place_->node.Scalar();
}

std::string Setting::choice(const std::vector<std::string>& choices) const {
  std::string word = lower_case(text());
  if (std::ranges::find(choices, word) != choices.end()) return word;
  refuse(fmt::format("unknown value '{}'; {}", text(), suggest(word, choices)));
}

double Setting::number(Quantity quantity) const {
  if (const auto value = parse_quantity(quantity, text())) return *value;
  const std::string units = unit_names(quantity);
  refuse(fmt::format("'{}' is not a number; write one such as 1250.5{}{}", text(),
                     units.empty() ? "" : ", bare or followed by one of ", units));
}

double Setting::positive(Quantity quantity) const {
  if (number(quantity) <= 0) refuse(fmt::format("must be above 0, not {}", text()));
  return number(quantity);
}

double Setting::not_negative(Quantity quantity) const {
  if (number(quantity) < 0) refuse(fmt::format("must be 0 or more, not {}", text()));
  return number(quantity);
}

int Setting::integer(int least, int most) const {
  const double value = number();
  if (value != std::floor(value) || value < least || value > most) {
    refuse(fmt::format("must be a whole number from {} to {}, not {}", least, most, text()));
  }
  return int(value);
}

fs::path Setting::path() const {
  const std::string name = text();
  const char* const home = std::getenv("HOME");
  if (name.starts_with("~/") && home != nullptr) return fs::path(home) / name.substr(2);
  return place_->file.parent_path() / name;
}

std::string yaml_string(const std::string& text) {
  YAML::Emitter emitter;
  emitter << YAML::DoubleQuoted << text;
  return emitter.c_str();
}

}  // namespace recon
