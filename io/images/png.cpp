#include "io/images/png.hpp"

#include <png.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <span>

#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

constexpr const char* software_key = "Software";
constexpr const char* software_name = "recon";

void ignore_warning(png_structp /*png*/, png_const_charp /*message*/) {}

void use_host_byte_order(png_structp png) {
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
}

std::size_t row_bytes(const Picture& picture) {
  return static_cast<std::size_t>(picture.width) * picture.channels * (picture.bits / 8);
}

class Decoder {
 public:
  explicit Decoder(const std::filesystem::path& path)
      : name_(path.string()), file_(path, std::ios::binary) {
    if (!file_) throw InputError("cannot open {}: {}", name_, std::strerror(errno));
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, ignore_warning);
    info_ = png_create_info_struct(png_);
    png_set_read_fn(png_, this, pull);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  /// Reads up to the pixels.
  std::map<std::string, std::string> read_text() {
    png_read_info(png_, info_);
    png_textp entries = nullptr;
    const int count = png_get_text(png_, info_, &entries, nullptr);
    std::map<std::string, std::string> text;
    for (const png_text& entry : std::span(entries, count)) text[entry.key] = entry.text;
    return text;
  }

  Picture read_picture() {
    Picture picture{.text = read_text()};
    if (has_grey_palette()) png_set_rgb_to_gray_fixed(png_, PNG_ERROR_ACTION_NONE, -1, -1);
    png_set_expand(png_);
    use_host_byte_order(png_);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    picture.width = png_get_image_width(png_, info_);
    picture.height = png_get_image_height(png_, info_);
    picture.channels = png_get_channels(png_, info_);
    picture.bits = png_get_bit_depth(png_, info_);
    for (int pass = 0; pass < passes; ++pass) {
      for (int y = 0; y < picture.height; ++y) {
        // Grown as rows arrive, so that a damaged header cannot claim all memory.
        if (pass == 0) picture.bytes.resize((y + 1) * row_bytes(picture));
        png_read_row(png_, &picture.bytes[y * row_bytes(picture)], nullptr);
      }
    }
    return picture;
  }

 private:
  bool has_grey_palette() {
    png_colorp palette = nullptr;
    int count = 0;
    png_get_PLTE(png_, info_, &palette, &count);
    return png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE &&
           std::ranges::all_of(std::span(palette, count), [](png_color entry) {
             return entry.red == entry.green && entry.green == entry.blue;
           });
  }

  static void pull(png_structp png, png_bytep to, std::size_t count) {
    auto& file = static_cast<Decoder*>(png_get_io_ptr(png))->file_;
    if (!file.read(reinterpret_cast<char*>(to), count)) png_error(png, "the file ends early");
  }

  static void fail(png_structp png, png_const_charp message) {
    throw InputError("{} is not a readable PNG ({}); save or copy it again",
                     static_cast<Decoder*>(png_get_error_ptr(png))->name_, message);
  }

  std::string name_;
  std::ifstream file_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
};

class Encoder {
 public:
  Encoder()
      : png_(png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore_warning)),
        info_(png_create_info_struct(png_)) {
    png_set_write_fn(png_, &encoded_, push, [](png_structp /*png*/) {});
    // Several times as fast as zlib's default on filtered rows, and about as small.
    png_set_compression_strategy(png_, Z_RLE);
    png_set_filter(png_, PNG_FILTER_TYPE_BASE, PNG_FILTER_SUB | PNG_FILTER_UP);
  }
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;
  ~Encoder() { png_destroy_write_struct(&png_, &info_); }

  std::string encode(const Picture& picture) && {
    constexpr std::array colour_types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                      PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_IHDR(
        png_, info_, picture.width, picture.height, picture.bits,
        picture.palette.empty() ? colour_types.at(picture.channels - 1) : PNG_COLOR_TYPE_PALETTE,
        PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (!picture.palette.empty()) {
      png_set_PLTE(png_, info_, reinterpret_cast<const png_color*>(picture.palette.data()),
                   int(picture.palette.size()));
    }
    add_text(software_key, software_name);
    for (const auto& [key, text] : picture.text) {
      if (key != software_key) add_text(key, text);
    }
    png_write_info(png_, info_);
    use_host_byte_order(png_);
    for (int y = 0; y < picture.height; ++y) {
      png_write_row(png_, &picture.bytes[y * row_bytes(picture)]);
    }
    png_write_end(png_, nullptr);
    return std::move(encoded_);
  }

 private:
  void add_text(std::string key, std::string text) {
    const bool ascii = std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; });
    const png_text entry{
        .compression = ascii ? PNG_TEXT_COMPRESSION_NONE : PNG_ITXT_COMPRESSION_NONE,
        .key = key.data(),
        .text = text.data()};
    png_set_text(png_, info_, &entry, 1);
  }

  static void push(png_structp png, png_bytep from, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<char*>(from), count);
  }

  static void fail(png_structp /*png*/, png_const_charp message) {
    throw Error("cannot make a PNG: {}", message);
  }

  std::string encoded_;
  png_structp png_;
  png_infop info_;
};

}  // namespace

Picture read_png(const std::filesystem::path& path) { return Decoder(path).read_picture(); }

std::map<std::string, std::string> read_png_text(const std::filesystem::path& path) {
  return Decoder(path).read_text();
}

std::string encode_png(const Picture& picture) {
  if (picture.bytes.size() != picture.height * row_bytes(picture)) {
    throw Error("{} bytes do not make a picture of {}×{} pixels and {} channels",
                picture.bytes.size(), picture.width, picture.height, picture.channels);
  }
  return Encoder().encode(picture);
}

bool png_written_by_recon(const std::filesystem::path& path) {
  try {
    return read_png_text(path)[software_key] == software_name;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace recon
