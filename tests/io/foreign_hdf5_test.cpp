// HDF5 as other programs write it.

#include <hdf5.h>

#include <thread>

#include "io/arrays/array_file.hpp"
#include "io/hdf5/library.hpp"
#include "io/images/image_file.hpp"
#include "tests/support/inputs.hpp"
#include "tests/support/scans.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

/// A scan file of 2 × 2 pairs.
struct ForeignHdf5 : Inputs {
  void save(const std::function<void(const hdf5::File&)>& add) const {
    OutputFile(path).write_hdf5([&](const hdf5::File& file) {
      write_scan(file, {.geometry = ring_array(2, 0.1)});
      add(file);
    });
  }

  /// Adds floats in chunks of a row, of which `fill` writes what it likes.
  void save_chunked(const char* name, const std::function<void(hid_t options)>& set,
                    const std::function<void(hid_t dataset)>& fill) const {
    save([](auto&) {});
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(2, std::array<hsize_t, 2>{2, 2}.data(), nullptr);
    const hid_t options = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(options, 2, std::array<hsize_t, 2>{1, 2}.data());
    set(options);
    const hid_t dataset =
        H5Dcreate2(file, name, H5T_NATIVE_FLOAT, space, H5P_DEFAULT, options, H5P_DEFAULT);
    fill(dataset);
    for (const hid_t id : {dataset, options, space, file}) H5Idec_ref(id);
  }

  static void write_row(hid_t dataset, hsize_t row, std::string_view bytes) {
    EXPECT_GE(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, std::array<hsize_t, 2>{row, 0}.data(),
                             bytes.size(), bytes.data()),
              0);
  }

  static constexpr std::string_view two_and_two{"\0\0\0\x40\0\0\0\x40", 8};
  std::filesystem::path path = folder / "s.h5";
};

TEST_F(ForeignHdf5, NetCdfPackingIsApplied) {
  save([](const hdf5::File& file) {
    const auto delay = file.write("delay", std::vector<std::int16_t>{10, -999, 30, 500}, {2, 2});
    delay.set_attribute("scale_factor", 0.1);
    delay.set_attribute("add_offset", 2);
    delay.set_attribute("_FillValue", -999);
    delay.set_attribute("valid_max", 400);
    delay.set_attribute("units", "ns");
    file.write("sigma", std::vector{1.F, -99.9F, 1.F, 1.F}, {2, 2})
        .set_attribute("missing_value", -99.9);
    const auto signals = file.write("signals", std::vector<std::int8_t>(8, -2), {2, 2, 2});
    signals.set_attribute("sampling_rate", 1e7);
    signals.set_attribute("_Unsigned", "true");
    signals.set_attribute("scale_factor", 0.25);
  });
  const Scan scan = read_scan(path);
  EXPECT_THAT(scan.readings.delay, ElementsAre(FloatEq(3e-9F), IsNan(), FloatEq(5e-9F), IsNan()));
  EXPECT_THAT(scan.readings.sigma, ElementsAre(1, IsNan(), 1, 1));
  ASSERT_EQ(scan.signals.object->format().type, SampleType::float32);
  std::array<float, 2> trace{};
  scan.signals.object->read(3, 1, trace.data());
  EXPECT_THAT(trace, Each(63.5));

  ImageReader image(path.string() + ":/delay");
  ASSERT_EQ(image.layout().type, PixelType::float32);
  EXPECT_EQ(*static_cast<const float*>(image.read(cpu, 2, {1, 1, 1}).data), 5);
}

TEST_F(ForeignHdf5, WhatWasNeverWrittenIsNoMeasurement) {
  const auto first_row = [](hid_t dataset) { write_row(dataset, 0, two_and_two); };
  save_chunked(
      "delay", [](hid_t) {}, first_row);
  EXPECT_THAT(refusal([&] { read_scan(path); }), HasSubstr("/delay: part of it was never written"));
  const float nan = NAN;
  save_chunked(
      "delay", [&](hid_t options) { H5Pset_fill_value(options, H5T_NATIVE_FLOAT, &nan); },
      first_row);
  EXPECT_THAT(read_scan(path).readings.delay, ElementsAre(2, 2, IsNan(), IsNan()));
  save_chunked(
      "tof", [](hid_t) {}, first_row);  // a time of zero is dropped later
  EXPECT_THAT(read_scan(path).readings.tof, ElementsAre(2, 2, 0, 0));
  save([](const hdf5::File& file) {
    std::ignore = file.create_dataset("delay", hdf5::number_type<float>, {2, 2});
  });
  EXPECT_THAT(refusal([&] { read_scan(path); }), HasSubstr("never written"));
}

TEST_F(ForeignHdf5, LzfIsUnpacked) {
#ifndef RECON_HAS_LZF
  GTEST_SKIP() << "built without liblzf";
#endif
  const auto save_packed = [&](std::string_view packed) {
    save_chunked(
        "delay",
        [](hid_t options) {
          H5Zunregister(hdf5::lzf_filter);  // which cannot pack, and would stop the library
          H5Pset_filter(options, hdf5::lzf_filter, H5Z_FLAG_OPTIONAL, 3,
                        std::array{4U, 261U, 8U}.data());
        },
        [&](hid_t dataset) {
          for (const hsize_t row : {0, 1}) write_row(dataset, row, packed);
        });
    hdf5::register_lzf();
  };
  save_packed({"\3\0\0\0\x40\x40\3", 7});  // four bytes, and the same again
  EXPECT_EQ(read_scan(path).readings.delay, std::vector(4, 2.F));
  save_packed({"\3\0\0\0\x40", 5});
  EXPECT_THAT(refusal([&] { read_scan(path); }), HasSubstr("/delay: cannot read"));
}

TEST_F(ForeignHdf5, ALaterLayoutIsNotCalledIncomplete) {
  save([](const hdf5::File& file) { file.write("delay", std::vector(4, 1.F), {2, 2}); });
  std::string bytes = read_bytes(path);
  const std::size_t message = bytes.rfind(std::string_view("\x08\0\x18\0", 4));  // the layout's
  ASSERT_EQ(bytes.at(message + 8), 3);
  bytes[message + 8] = 99;
  EXPECT_THAT(
      refusal([&] { read_scan(folder.write("s.h5", bytes)); }),
      HasSubstr(fmt::format("later HDF5 than this build's {}.{}", H5_VERS_MAJOR, H5_VERS_MINOR)));
}

TEST_F(ForeignHdf5, AMatlabTableIsNotTakenForNumbers) {
  save([](const hdf5::File& file) {
    const auto table =
        file.write("T", std::vector<std::uint32_t>{0xdd000000, 2, 1, 1, 1, 1}, {1, 6});
    table.set_attribute("MATLAB_class", "table");
    table.set_attribute("MATLAB_object_decode", 3);
  });
  for (const char* name : {"T", "T.times"})
    EXPECT_THAT(refusal([&] { return open_mat73(path)->find(name); }), HasSubstr("table2array(T)"));
}

TEST_F(ForeignHdf5, ThreadsReadAndWriteSideBySide) {
  const Scan scan = uniform_scan(ring_array(8, 0.1));
  std::vector<std::jthread> threads;
  for (const char* name : {"a.h5", "b.h5", "c.h5"}) {
    threads.emplace_back([&, name] {
      for (int round = 0; round < 20; ++round) {
        const hdf5::File file = hdf5::File::in_memory(name);
        write_scan(file, scan);
        EXPECT_EQ(read_scan(file).readings.tof, scan.readings.tof);
        EXPECT_THAT(refusal([&] { return file.dataset("geometry"); }), HasSubstr("is a group"));
      }
    });
  }
}

}  // namespace
}  // namespace recon::testing
