#include <array>
#include <cstring>

#include "io/arrays/mat5.hpp"
#include "io/arrays/mat5_bytes.hpp"
#include "io/arrays/size_limits.hpp"
#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

using hdf5::number_type;

// The types of elements and the classes of arrays, as the format numbers them.
constexpr std::uint32_t int32_type = 5;
constexpr std::uint32_t matrix_type = 14;
constexpr std::uint32_t compressed_type = 15;
constexpr std::array<NumberType, 14> number_types{NumberType{},
                                                  number_type<std::int8_t>,
                                                  number_type<std::uint8_t>,
                                                  number_type<std::int16_t>,
                                                  number_type<std::uint16_t>,
                                                  number_type<std::int32_t>,
                                                  number_type<std::uint32_t>,
                                                  number_type<float>,
                                                  NumberType{},
                                                  number_type<double>,
                                                  NumberType{},
                                                  NumberType{},
                                                  number_type<std::int64_t>,
                                                  number_type<std::uint64_t>};
constexpr std::uint32_t text_class = 4;
constexpr std::uint32_t sparse_class = 5;
constexpr std::uint32_t opaque_class = 17;
bool is_numeric(std::uint32_t array_class) { return array_class >= 6 && array_class <= 15; }

constexpr Index header_bytes = 128;
constexpr Index most_name_bytes = 2048;    ///< MATLAB's namelengthmax
constexpr double best_compression = 1032;  ///< deflate's highest possible ratio

struct Tag {
  std::uint32_t type = 0;
  Index size = 0;
  Index stored = 0;          ///< padded bytes after the tag; 0 for a small data element
  std::uint32_t packed = 0;  ///< a small element's data
};

class StructureChecker {
 public:
  StructureChecker(std::istream& file, const std::string& name) : file_(file), name_(name) {}

  std::vector<Mat5Place> check_file() {
    const Index end = file_.seekg(0, std::ios::end).tellg();
    swapped_ = file_.seekg(header_bytes - 2).get() == 'M';
    for (Index at = header_bytes; at < end;) {
      Mat5Bytes plain(file_.seekg(at), 8, false);
      const Tag tag = read_tag(plain);
      places_.push_back({at + 8, tag.size, tag.type == compressed_type, swapped_});
      at += 8 + tag.size;
      require(at <= end && tag.stored > 0 &&
              (tag.type == compressed_type || tag.type == matrix_type));
      Mat5Bytes bytes(file_, tag.size, tag.type == compressed_type);
      const Tag matrix = tag.type == compressed_type ? read_tag(bytes) : tag;
      require(matrix.type == matrix_type &&
              double(matrix.size) <= best_compression * double(tag.size));
      check_matrix(bytes, matrix.size, 0);
    }
    return std::move(places_);
  }

 private:
  void require(bool sound) const {
    if (!sound) throw InputError("{} is cut short or damaged; copy or save it again", name_);
  }

  std::uint32_t read_word(Mat5Bytes& bytes) const {
    std::uint32_t word = 0;
    require(bytes.read(&word, sizeof word));
    return swapped_ ? __builtin_bswap32(word) : word;
  }

  Tag read_tag(Mat5Bytes& bytes) const {
    const std::uint32_t first = read_word(bytes);
    const std::uint32_t second = read_word(bytes);
    if (first >> 16 != 0) return {first & 0xffff, first >> 16, 0, second};
    return {first, second, ceil_div<Index>(second, 8) * 8};
  }

  /// The next element of an array, which has `left` bytes to go.
  Tag next_tag(Mat5Bytes& bytes, Index& left) const {
    const Tag tag = read_tag(bytes);
    require(8 + (tag.stored > 0 ? tag.size : 0) <= left && (tag.stored > 0 || tag.size <= 4));
    left -= 8 + tag.stored;
    return tag;
  }

  double count_values(Mat5Bytes& bytes, Index& left) const {
    const Tag tag = next_tag(bytes, left);
    require(tag.type == int32_type && tag.size <= 4 * most_axes);
    double count = tag.stored > 0 ? 1 : tag.packed;
    for (Index at = 0; at < tag.stored; at += 4) {
      const std::uint32_t length = read_word(bytes);
      if (at < tag.size) count *= length;
    }
    return count;
  }

  std::string read_name(Mat5Bytes& bytes, Index& left) const {
    const Tag tag = next_tag(bytes, left);
    require(tag.size <= most_name_bytes);
    std::string name(std::max<Index>(tag.stored, sizeof tag.packed), '\0');
    const std::uint32_t packed = swapped_ ? __builtin_bswap32(tag.packed) : tag.packed;
    std::memcpy(name.data(), &packed, sizeof packed);
    require(tag.stored == 0 || bytes.read(name.data(), tag.stored));
    return name.substr(0, tag.size);
  }

  void check_matrix(Mat5Bytes& bytes, Index left, int depth) {
    if (depth > most_nesting || ++variables_ > most_variables) refuse_complexity();
    if (left == 0) return;
    require(next_tag(bytes, left).size == 8);
    const std::uint32_t array_class = read_word(bytes) & 0xff;
    read_word(bytes);
    const double count = array_class == opaque_class ? 0 : count_values(bytes, left);
    if (array_class != sparse_class) require(count <= double(left) + 1);
    if (array_class < text_class && count > double(most_variables)) refuse_complexity();
    if (array_class != opaque_class) require(bytes.skip(next_tag(bytes, left).stored));  // its name
    if (array_class == opaque_class && depth == 0) places_.back().object = read_name(bytes, left);
    const bool numeric = is_numeric(array_class);
    require(!numeric || count == 0 || left > 0);
    if (depth == 0 && !numeric) require_memory(double(left), name_ + ": a struct or cell");
    while (left > 0) {
      const Tag tag = next_tag(bytes, left);
      if (numeric) {
        const NumberType type =
            tag.type < number_types.size() ? number_types[tag.type] : NumberType{};
        require(type.bytes > 0 && double(tag.size) == count * type.bytes);
        // Top-level values are not checked here, since that would decompress them twice.
        if (depth == 0) {
          places_.back().header = bytes.position() - (tag.stored > 0 ? 0 : 4);
          places_.back().count = Index(count);
          places_.back().type = type;
          return;
        }
      }
      if (tag.type == matrix_type) {
        require(tag.size == tag.stored);
        check_matrix(bytes, tag.size, depth + 1);
      } else {
        require(bytes.skip(left >= 0 ? tag.stored : tag.size));
      }
      // matio overstates the size of text that it compresses, which harms only what follows it.
      if (array_class == text_class && depth == 0) return;
    }
  }

  [[noreturn]] void refuse_complexity() const {
    throw InputError(
        "{} nests deeper than {} levels or holds more than {} arrays; save what is needed alone",
        name_, most_nesting, most_variables);
  }

  std::istream& file_;
  const std::string& name_;
  bool swapped_ = false;
  Index variables_ = 0;
  std::vector<Mat5Place> places_;
};

}  // namespace

std::vector<Mat5Place> check_mat5_structure(std::istream& file, const std::string& name) {
  return StructureChecker(file, name).check_file();
}

}  // namespace recon
