#include "io/config/yaml_tree.hpp"

#include <yaml-cpp/eventhandler.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "io/arrays/size_limits.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

/// Text pasted from a page holds no-break spaces, and yaml-cpp takes no lone CR for a line's end.
std::string with_plain_spaces(std::string text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.compare(at, 2, "\u00a0") == 0) text.replace(at, 2, " ");
    if (text[at] == '\r' && text[at + 1] != '\n') text[at] = '\n';
  }
  return text;
}

/// At a stray comma YAML::LoadAll finds empty documents for ever, all in the same place.
class StallGuard final : public YAML::EventHandler {
 public:
  static void check(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    for (StallGuard guard; parser.HandleNextDocument(guard);) continue;
  }

 private:
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(Mark mark) override {
    if (std::exchange(start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "stray sign");
  }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, Style) override {}
  void OnMapEnd() override {}

  int start_ = -1;
};

/// Only lists, sections and quoted text are YAML, so that a file name needs no second quoting.
YAML::Node parse_override(const std::string& key, const std::string& value) {
  if (!value.empty() && value != "null" && value.find_first_of("[{'\"") != 0)
    return YAML::Node(value);
  try {
    return YAML::Load(value);
  } catch (const YAML::Exception& error) {
    throw InputError("--set {}: not valid YAML ({}); check brackets and quotes", key, error.msg);
  }
}

/// The section that a single value is short for, so that --set can add to it.
YAML::Node as_section(const YAML::Node& node, const std::string& key) {
  if (node.IsMap()) return node;
  YAML::Node section(YAML::NodeType::Map);
  if (node.IsNull() || node.Scalar() == "auto") return section;
  if (!node.IsScalar() || (key != "input" && !key.starts_with("input."))) {
    throw InputError("--set: {} is not a section in the config; correct it there, or set all of it",
                     key);
  }
  section[key == "input" ? "file" : "name"] = node;
  return section;
}

/// A copy of `section` with one key changed, which leaves alone what aliases share with it. The
/// section's own keys begin at `from` in `key`.
YAML::Node with_value(const YAML::Node& section, const std::string& key, std::size_t from,
                      const YAML::Node& value) {
  const std::size_t dot = key.find('.', from);
  const std::string head = key.substr(from, dot - from);
  YAML::Node copy(YAML::NodeType::Map);
  YAML::Node inner;
  for (const auto& entry : section) {
    if (entry.first.Scalar() == head) {
      inner.reset(entry.second);
    } else {
      copy.force_insert(entry.first, entry.second);
    }
  }
  copy.force_insert(head,
                    dot == std::string::npos
                        ? value
                        : with_value(as_section(inner, key.substr(0, dot)), key, dot + 1, value));
  return copy;
}

}  // namespace

YAML::Node load_yaml(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream || fs::is_directory(file)) {
    throw InputError("{}: {}; check the path", file.string(),
                     std::strerror(stream ? EISDIR : errno));
  }
  std::string text(most_config_bytes + 1, '\0');
  text.resize(stream.read(text.data(), std::ssize(text)).gcount());
  if (text.starts_with('\x89') || text.starts_with("MATLAB ")) {  // as HDF5, PNG and MAT begin
    throw InputError("{} is data, not a YAML config; name it in a config's `input`", file.string());
  }
  if (std::ssize(text) > most_config_bytes) {
    throw InputError("{} is over {} bytes, too long for a config; name data in a config's `input`",
                     file.string(), most_config_bytes);
  }
  try {
    text = with_plain_spaces(std::move(text));
    StallGuard::check(text);
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) {
      throw InputError("{}:{}: a second YAML document begins; remove the `---` above it",
                       file.string(), documents[1].Mark().line + 1);
    }
    return documents.empty() ? YAML::Node(YAML::NodeType::Map) : documents[0];
  } catch (const YAML::Exception& error) {
    throw InputError(
        "{}:{}: not valid YAML ({}); check brackets and quotes, and indent with spaces",
        file.string(), error.mark.line + 1, error.msg);
  }
}

YAML::Node with_override(const YAML::Node& root, const std::string& key, const std::string& value) {
  return with_value(root, key, 0, parse_override(key, value));
}

}  // namespace recon
