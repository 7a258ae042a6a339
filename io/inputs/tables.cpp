// Tells the kinds of text tables apart, by what they hold.

#include "io/inputs/input_formats.hpp"
#include "io/text/text.hpp"

namespace recon {
namespace {

bool is_sgt(const InputFile& source, const TextLines& lines) {
  return source.ends_in(".sgt") || (!has_ray_headings(lines) && begins_with_count(lines));
}

}  // namespace

std::optional<Parts> read_table(const InputFile& source) {
  if (!source.is_text_table()) return {};
  const std::vector<char> text = read_text(source.file);
  const TextLines lines({text.data(), text.size()}, source.file.string());
  return is_sgt(source, lines) ? parse_sgt(lines) : parse_csv(lines);
}

SharedArray read_numbers(const InputFile& source) {
  if (!source.is_text_table()) return nullptr;
  const std::vector<char> text = read_text(source.file);
  const TextLines lines({text.data(), text.size()}, source.file.string());
  return has_ray_headings(lines) || is_sgt(source, lines) ? nullptr : parse_numbers(lines);
}

}  // namespace recon
