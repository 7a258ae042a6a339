#include "io/image_file.hpp"

#include <png.h>

#include <cstring>
#include <numeric>
#include <random>

#include "io/kernel_argument.hpp"
#include "io/png.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// A row of two pixels, through libpng's own simple writer.
std::filesystem::path foreign_png(const TempFolder& folder, png_uint_32 format, const void* pixels,
                                  const std::vector<std::uint8_t>& palette = {}) {
  png_image image{.version = PNG_IMAGE_VERSION, .width = 2, .height = 1, .format = format};
  image.colormap_entries = palette.size() / PNG_IMAGE_SAMPLE_CHANNELS(format);
  auto path = folder / "foreign.png";
  EXPECT_TRUE(png_image_write_to_file(&image, path.c_str(), 0, pixels, 0, palette.data()));
  return path;
}

TEST(Png, KeepsEveryChannelCountAndDepth) {
  const TempFolder folder;
  for (const int bits : {8, 16}) {
    for (int channels = 1; channels <= 4; ++channels) {
      Picture picture{3,
                      2,
                      channels,
                      bits,
                      std::vector<std::uint8_t>(6 * channels * bits / 8),
                      {{"Unit", "µs"}}};
      std::iota(picture.bytes.begin(), picture.bytes.end(), 7);
      write_png(folder / "a.png", picture);
      const Picture read = read_png(folder / "a.png");
      EXPECT_EQ(std::tie(read.width, read.height, read.channels, read.bits, read.bytes),
                std::tie(picture.width, picture.height, channels, bits, picture.bytes));
      EXPECT_EQ(read.text.at("Unit"), "µs");
      EXPECT_TRUE(png_written_by_recon(folder / "a.png"));
    }
  }
}

TEST(Png, ReadsOtherProgramsPalettesAndWords) {
  const TempFolder folder;
  const std::uint8_t indices[]{1, 0};
  EXPECT_THAT(
      read_png(foreign_png(folder, PNG_FORMAT_RGBA_COLORMAP, indices, {1, 2, 3, 4, 5, 6, 7, 255}))
          .bytes,
      ElementsAre(5, 6, 7, 255, 1, 2, 3, 4));
  EXPECT_THAT(
      read_png(foreign_png(folder, PNG_FORMAT_RGB_COLORMAP, indices, {3, 3, 3, 200, 200, 200}))
          .bytes,
      ElementsAre(200, 3));

  const std::uint16_t words[]{258, 65000};
  ImageReader reader(foreign_png(folder, PNG_FORMAT_LINEAR_Y, words));
  EXPECT_EQ(reader.layout().type, PixelType::uint16);
  EXPECT_EQ(std::memcmp(reader.read(cpu, 0, {1, 1, 2}).data, words, sizeof(words)), 0);
  EXPECT_FALSE(png_written_by_recon(folder / "foreign.png"));
}

TEST(Png, RefusesDamagedFiles) {
  const TempFolder folder;
  const std::string whole = encode_png({9, 9, 1, 8, std::vector<std::uint8_t>(81)});
  for (const std::string& bytes :
       {std::string(), std::string("not a picture"), whole.substr(0, whole.size() - 24)}) {
    EXPECT_THAT(refusal([&] { read_png(folder.write("bad.png", bytes)); }),
                HasSubstr("bad.png is not a readable PNG"));
  }
}

TEST(ImageFiles, AnyRunOfValuesIsReadInOrder) {
  const TempFolder folder;
  std::vector<std::int16_t> values(2 * 3 * 4 * 5);
  std::iota(values.begin(), values.end(), -9);
  hdf5::File::create(folder / "a.h5", "a.h5").write("/group/stack", values, {2, 3, 4, 5});
  ImageReader reader((folder / "a.h5:/group/stack").string());
  EXPECT_EQ(reader.layout().frames(), (FrameShape{6, 4, 5}));
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const int first = random() % values.size();
    const int count = 1 + random() % (values.size() - first);
    EXPECT_EQ(std::memcmp(reader.read(cpu, first, {1, 1, count}).data, &values[first], 2 * count),
              0);
  }
  EXPECT_EQ(slabs_covering({2, 3, 4, 5}, 0, 120).size(), 1);
}

TEST(KernelArguments, AreNamesNumbersOrFiles) {
  const TempFolder folder;
  hdf5::File::create(folder / "k.h5", "k.h5").write("/k", std::vector{1.0, -2.0, 3.0, 0.5}, {2, 2});
  const auto saved =
      folder.write("k.csv", "\xEF\xBB\xBF# from a spreadsheet\r\n1, -2\r\n+3\t5e-1\r\n\r\n");
  for (const std::string& argument :
       {std::string("1,-2; 3 .5"), saved.string(), (folder / "k.h5:/k").string()}) {
    const FilterKernel kernel = read_kernel(argument);
    EXPECT_EQ(kernel.rows, 2);
    EXPECT_THAT(kernel.taps, ElementsAre(1, -2, 3, 0.5));
  }
  EXPECT_EQ(read_kernel("box:4x3").columns, 4);
  EXPECT_EQ(read_kernel("gaussian:0x2").rows, 17);
  EXPECT_EQ(read_kernel("bandpass:0.1:0.2:31").columns, 31);
  EXPECT_THAT(refusal([] { read_kernel("1,2;3"); }), HasSubstr("equally long"));
  EXPECT_THAT(refusal([] { read_kernel("box:2.5"); }), HasSubstr("whole number"));
  EXPECT_THAT(refusal([] { read_kernel("gaussian"); }), HasSubstr("gaussian:SIGMA"));
  EXPECT_THAT(refusal([] { read_kernel("blur"); }), HasSubstr("no known name"));
}

}  // namespace
}  // namespace recon::testing
