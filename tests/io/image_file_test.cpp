#include "io/images/image_file.hpp"

#include <png.h>

#include <fmt/format.h>
#include <hdf5.h>

#include <cstring>
#include <fstream>
#include <numeric>
#include <random>

#include "io/images/kernel_argument.hpp"
#include "io/images/png.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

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
      folder.write("a.png", encode_png(picture));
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
  EXPECT_EQ(hdf5::slabs_covering({2, 3, 4, 5}, 0, 120).size(), 1);
}

/// How the library is told to store /a. The last `unwritten` frames keep the fill value, 7.
struct Storage {
  hid_t type;
  std::vector<hsize_t> chunk;
  bool shuffled = false;
  bool deflated = false;
  bool summed = false;
  hsize_t unwritten = 0;
};

void store(const std::filesystem::path& path, const Storage& storage, std::vector<hsize_t> shape,
           std::vector<float>& values) {
  const hid_t options = H5Pcreate(H5P_FILE_CREATE);
  H5Pset_userblock(options, 512);  // as MATLAB's files have
  const hid_t file = H5Fcreate(path.c_str(), H5F_ACC_TRUNC, options, H5P_DEFAULT);
  const hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
  if (!storage.chunk.empty()) H5Pset_chunk(layout, 3, storage.chunk.data());
  if (storage.shuffled) H5Pset_shuffle(layout);
  if (storage.deflated) H5Pset_deflate(layout, 1);
  if (storage.summed) H5Pset_fletcher32(layout);
  const float fill = 7;
  H5Pset_fill_value(layout, H5T_NATIVE_FLOAT, &fill);
  const hid_t space = H5Screate_simple(3, shape.data(), nullptr);
  const hid_t dataset =
      H5Dcreate2(file, "a", storage.type, space, H5P_DEFAULT, layout, H5P_DEFAULT);
  shape[0] -= storage.unwritten;
  std::fill(values.begin() + shape[0] * shape[1] * shape[2], values.end(), fill);
  H5Sselect_hyperslab(space, H5S_SELECT_SET, std::array<hsize_t, 3>{}.data(), nullptr, shape.data(),
                      nullptr);
  H5Dwrite(dataset, H5T_NATIVE_FLOAT, space, space, H5P_DEFAULT, values.data());
  for (const hid_t id : {dataset, space, layout, file, options}) H5Idec_ref(id);
}

TEST(StreamedDatasets, AnyLayoutIsReadByManyThreadsAtOnce) {
  const TempFolder folder;
  std::mt19937 random(3);
  const std::array types{H5T_NATIVE_UINT8, H5T_NATIVE_INT16, H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE,
                         H5T_STD_I32BE};
  for (int trial = 0; trial < 60; ++trial) {
    const auto up_to = [&](hsize_t most) -> hsize_t { return 1 + random() % most; };
    const std::vector shape{2 + up_to(9), up_to(40), up_to(trial % 6 == 1 ? 3000 : 50)};
    Storage storage{types[trial % 5]};
    if (trial % 7 != 0) {
      storage = {storage.type,  {up_to(shape[0]), up_to(shape[1]), up_to(shape[2])},
                 up_to(2) == 1, up_to(4) > 1,
                 up_to(4) == 1, up_to(3) - 1};
    }
    std::vector<float> values(shape[0] * shape[1] * shape[2]);
    for (float& value : values) value = float(random() % 200);
    store(folder / "a.h5", storage, shape, values);

    const hdf5::Dataset dataset = hdf5::File::open(folder / "a.h5").streamed_dataset("a");
    constexpr auto type = hdf5::number_type<float>;
    const bool is_usual =
        trial % 5 != 4 && (storage.deflated || !(storage.shuffled || storage.summed));
    ASSERT_EQ(dataset.is_concurrent(type), is_usual) << trial;
    std::vector<float> got(values.size());
    const Index size = std::ssize(got);
#pragma omp parallel for schedule(dynamic) num_threads(is_usual ? 8 : 1)
    for (Index k = 0; k < 23; ++k)
      dataset.read_run(type, &got[k * size / 23], k * size / 23,
                       (k + 1) * size / 23 - k * size / 23);
    ASSERT_EQ(got, values) << trial;
    ASSERT_EQ(dataset.read<float>(), values) << trial;

    got.resize(2 * shape[1]);
    dataset.read(std::span(got), {{1, 0, Index(shape[2]) - 1}, {2, Index(shape[1]), 1}});
    for (std::size_t i = 0; i < got.size(); ++i)
      ASSERT_EQ(got[i], values[(shape[1] + i + 1) * shape[2] - 1]) << trial;
  }
}

TEST(StreamedDatasets, ADamagedChunkIsRefused) {
  const TempFolder folder;
  std::vector<float> values(4 * 50 * 100);
  std::iota(values.begin(), values.end(), 0.5F);
  store(folder / "a.h5", {H5T_NATIVE_FLOAT, {1, 50, 100}, false, true}, {4, 50, 100}, values);
  std::fstream(folder / "a.h5").seekp(-3000, std::ios::end) << "damage";
  EXPECT_THAT(refusal([&] {
                std::ignore = hdf5::File::open(folder / "a.h5").streamed_dataset("a").read<float>();
              }),
              HasSubstr("a.h5: /a: cannot read"));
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

TEST(KernelArguments, AFileIsSpelledAsAnyTable) {
  const TempFolder folder;
  const auto taps = [&](const std::string& text) {
    return read_kernel(folder.write("k.csv", text)).taps;
  };
  EXPECT_THAT(taps("0,0625;0,125\n0,125;0,25 # a note\n"), ElementsAre(0.0625, 0.125, 0.125, 0.25));
  EXPECT_THAT(taps("sep=;\n0;25\n"), ElementsAre(0, 25));
  EXPECT_THAT(refusal([&] { taps("0,25\n0,5\n0,25\n"); }), HasSubstr("one tap or two"));
  EXPECT_THAT(refusal([&] { taps("#DIV/0!,1\n1,1\n"); }), HasSubstr("k.csv:1:"));
  EXPECT_THAT(refusal([&] { taps("1,1,1\n1,,1\n"); }), HasSubstr("row 2 has a tap that is blank"));
  EXPECT_THAT(taps(fmt::format("{}", fmt::join(std::vector(20'000, 0.125), " "))), SizeIs(20'000));
}

}  // namespace
}  // namespace recon::testing
