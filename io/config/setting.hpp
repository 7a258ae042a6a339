#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "io/text/units.hpp"

namespace recon {

/// A place in a config, which may hold nothing. Whatever is wrong with its value throws an
/// InputError that names the file, the line and the key. It keeps yaml-cpp out of headers.
class Setting {
 public:
  /// The whole of `file` (nothing, if that is empty) with "key.sub=value" overrides laid over it.
  static Setting load(const std::filesystem::path& file, const std::vector<std::string>& overrides);

  /// Whether there is a value. A key with nothing after it has none.
  explicit operator bool() const;
  [[nodiscard]] bool is_list() const;
  [[nodiscard]] bool is_section() const;
  /// Whether there is a value, and it is not `auto`.
  [[nodiscard]] bool is_fixed() const;

  /// Refuses any other key. Call it before looking inside, so that a typo is named as one.
  void allow(const std::vector<std::string>& keys) const;
  Setting operator[](const std::string& key) const;
  [[nodiscard]] std::vector<Setting> items() const;

  // Each of these refuses an absent value.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string choice(const std::vector<std::string>& choices) const;
  [[nodiscard]] double number(Quantity quantity = Quantity::plain) const;
  [[nodiscard]] double positive(Quantity quantity = Quantity::plain) const;
  [[nodiscard]] double not_negative(Quantity quantity = Quantity::plain) const;
  [[nodiscard]] int integer(int least, int most = 2'000'000'000) const;
  /// Relative to the config's folder.
  [[nodiscard]] std::filesystem::path path() const;

  /// The config file; empty when there is none.
  [[nodiscard]] const std::filesystem::path& file() const;

  [[noreturn]] void refuse(const std::string& reason) const;

 private:
  struct Place;
  explicit Setting(Place place);

  std::shared_ptr<const Place> place_;
};

/// `text` as a YAML string, whatever it holds.
std::string yaml_string(const std::string& text);

}  // namespace recon
