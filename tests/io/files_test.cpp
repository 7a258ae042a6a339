#include "tests/support/files.hpp"

#include "io/hdf5/hdf5.hpp"
#include "io/outputs/output_file.hpp"
#include "kernels/runtime/error.hpp"

namespace recon::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void write_number(const fs::path& path, int number) {
  OutputFile(path).write_hdf5(
      [&](const hdf5::File& file) { file.write("number", std::vector{number}, {}); });
}

int read_number(const fs::path& path) {
  return hdf5::File::open(path).dataset("number").read<int>().at(0);
}

TEST(Hdf5, ConvertsTypesAndMovesSlabs) {
  const TempFolder folder;
  OutputFile(folder / "a.h5").write_hdf5([](const hdf5::File& file) {
    const auto data = file.write("deep/data", std::vector<std::int16_t>{1, 2, 3, 4, 5, 6}, {2, 3});
    const std::vector<double> column{-7, -8};
    data.write(std::span(column), {{0, 2}, {2, 1}});
    data.set_attribute("units", "µs");
    data.set_attribute("rate", 2.5);
  });
  const auto file = hdf5::File::open(folder / "a.h5");
  const auto data = file.dataset("/deep/data");
  EXPECT_EQ(data.type(), hdf5::number_type<std::int16_t>);
  EXPECT_THAT(data.shape(), ElementsAre(2, 3));
  EXPECT_THAT(data.read<float>(), ElementsAre(1, 2, -7, 4, 5, -8));
  std::vector<int> part(2);
  data.read(std::span(part), {{1, 1}, {1, 2}});
  EXPECT_THAT(part, ElementsAre(5, -8));
  EXPECT_THROW(data.read(std::span(part)), Error);
  EXPECT_EQ(data.text_attribute("units"), "µs");
  EXPECT_EQ(data.number_attribute("rate"), 2.5);
  EXPECT_EQ(data.number_attribute("absent"), std::nullopt);
  EXPECT_FALSE(file.has("absent/too"));
  EXPECT_THAT(refusal([&] { std::ignore = file.dataset("deep"); }), HasSubstr("/deep is a group"));
}

TEST(Hdf5, RefusesBrokenFilesQuietly) {
  const TempFolder folder;
  write_number(folder / "cut.h5", 1);
  fs::resize_file(folder / "cut.h5", 900);
  folder.write("text.h5", "hello");
  ::testing::internal::CaptureStderr();
  for (const char* name : {"cut.h5", "text.h5", "absent.h5"}) {
    EXPECT_THAT(refusal([&] { hdf5::File::open(folder / name); }), HasSubstr(name));
  }
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
}

TEST(Hdf5, RefusesAnAbsurdShapeBeforeAllocating) {
  const TempFolder folder;
  OutputFile(folder / "a.h5").write_hdf5([](const hdf5::File& file) {
    std::ignore = file.create_dataset("tof", hdf5::number_type<float>, {1 << 24, 1 << 24});
  });
  EXPECT_THAT(refusal([&] { std::ignore = hdf5::File::open(folder / "a.h5").dataset("tof"); }),
              AllOf(HasSubstr("/tof"), HasSubstr("(16777216, 16777216)")));
}

TEST(OutputFile, ReplacesOnlyItsOwnFiles) {
  const TempFolder folder;
  write_number(folder / "new/own.h5", 1);
  fs::create_symlink(folder / "new/own.h5", folder / "link.h5");
  write_number(folder / "link.h5", 2);
  EXPECT_EQ(read_number(folder / "new/own.h5"), 2);

  const fs::path notes = folder.write("notes.h5", "mine");
  EXPECT_THAT(refusal([&] { OutputFile{notes}; }), HasSubstr("did not write"));
  EXPECT_THAT(refusal([&] { OutputFile{folder / "new"}; }), HasSubstr("did not write"));
  EXPECT_THAT(refusal([&] { OutputFile{notes / "below.h5"}; }), HasSubstr("cannot write in"));
  EXPECT_THAT(refusal([&] { OutputFile(folder / "new/own.h5", {folder / "link.h5"}); }),
              HasSubstr("already reads"));
}

TEST(OutputFile, AFailureLeavesTheEarlierFileAndNothingElse) {
  const TempFolder folder;
  write_number(folder / "a.h5", 1);
  folder.write(".a.h5.recon-partial-2147483647", "from a run that was killed");
  EXPECT_THROW(OutputFile(folder / "a.h5").write_hdf5([](auto&) { throw Error("stop"); }), Error);
  EXPECT_EQ(read_number(folder / "a.h5"), 1);
  EXPECT_THAT(folder.names(), ElementsAre("a.h5"));
}

TEST(OutputFile, SparesAFileThatAppearedDuringTheRun) {
  const TempFolder folder;
  const OutputFile output(folder / "a.h5");
  folder.write("a.h5", "mine");
  EXPECT_THROW(output.write_hdf5([](auto&) {}), InputError);
  EXPECT_EQ(read_bytes(folder / "a.h5"), "mine");
}

}  // namespace
}  // namespace recon::testing
