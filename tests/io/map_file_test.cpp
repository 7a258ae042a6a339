#ifdef RECON_HAS_MATIO
#include <matio.h>
#endif
#ifdef RECON_HAS_NIFTI
#include <nifti2_io.h>
#endif

#include "io/config/simulation_config.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

/// Three voxels along x and two along y, with x fastest; and the same with y fastest.
const std::vector<float> speeds{1510, 1520, 1530, 1540, 1550, 1560};
const std::vector<float> transposed{1510, 1540, 1520, 1550, 1530, 1560};

struct PhantomMaps : Test {
  template <class Fill>
  void write(const Fill& fill) const {
    hdf5::File file = hdf5::File::create(folder / "m.h5", "m.h5");
    fill(file);
    file.close();
  }

  [[nodiscard]] Scan scan(const std::string& phantom, const std::string& rest = "") {
    const auto config =
        folder.write("s.yaml", "array: {elements: 4}\nphantom: {" + phantom + "}\n" + rest);
    Context context;
    context.observer.warn = [&](const std::string& message) { warnings += message; };
    return simulate(read_simulation(Setting::load(config, {})).simulation, context);
  }

  [[nodiscard]] Truth truth(const std::string& phantom) {
    return scan(phantom).truth.value_or(Truth{});
  }

  [[nodiscard]] std::string refused(const std::string& phantom, const std::string& rest = "") {
    return refusal([&] { std::ignore = scan(phantom, rest); });
  }

  static void expect_speeds(const Truth& found, double x, double y) {
    EXPECT_EQ(found.maps["sound_speed"], speeds);
    EXPECT_THAT(found.maps.axes.centres[0], Pointwise(DoubleNear(1e-8), {x - 0.01, x, x + 0.01}));
    EXPECT_THAT(found.maps.axes.centres[1], Pointwise(DoubleNear(1e-8), {y - 0.005, y + 0.005}));
  }

  TempFolder folder;
  std::string warnings;
};

TEST_F(PhantomMaps, APlainArrayIsPlacedAmidTheArrayUnlessTold) {
  write([](const hdf5::File& file) {
    file.write("c", speeds, {2, 3});
    file.write("turned", transposed, {3, 2});
    file.write("rho", std::vector{1.0, 1.0, 1.0, 1.0, 1.0, 1.2}, {2, 3});
  });
  expect_speeds(truth("map: {file: m.h5, name: c, spacing: 10 mm}"), 0, 0);
  expect_speeds(
      truth("map: {file: m.h5, name: turned, axes: [x, y], spacing: 10 mm, center: [1 mm, 2 mm]}"),
      0.001, 0.002);
  const Truth dense = truth(
      "center: [0, 3 mm], map: {file: m.h5, sound_speed: c, density: {name: rho, units: g/cm3}, "
      "spacing: 10 mm}");
  expect_speeds(dense, 0, 0.003);
  EXPECT_THAT(dense.maps["density"], ElementsAre(1000, 1000, 1000, 1000, 1000, 1200));

  EXPECT_THAT(refused("map: m.h5"), HasSubstr("phantom.map.sound_speed; it holds"));
  EXPECT_THAT(refused("map: {file: m.h5, name: c}"), HasSubstr("has no spacing"));
  EXPECT_THAT(refused("map: {file: m.h5, name: rho, spacing: 1 mm}"), HasSubstr("give m/s"));
  EXPECT_THAT(refused("map: {file: m.h5, name: c, density: turned, spacing: 1 mm}"),
              HasSubstr("make them agree"));
  EXPECT_THAT(refused("map: {name: c, spacing: 1 mm}"), HasSubstr("names no file"));
  EXPECT_THAT(refused("kind: limb, map: m.h5"), HasSubstr("phantom.kind: unknown key"));
  EXPECT_THAT(warnings, IsEmpty());
  std::ignore = scan("map: {file: m.h5, name: c, spacing: 10}");
  EXPECT_THAT(warnings, HasSubstr("check the map's spacing"));
}

TEST_F(PhantomMaps, CoordinatesBesideAnArrayHoldEvenIfTheyFall) {
  write([](const hdf5::File& file) {
    file.write("sound_speed", std::vector<float>{1540, 1550, 1560, 1510, 1520, 1530}, {2, 3});
    file.write("x", std::vector{10.0, 20.0, 30.0}, {3}).set_attribute("units", "mm");
    file.write("y", std::vector{0.01, 0.0}, {2});
  });
  expect_speeds(truth("map: m.h5"), 0.02, 0.005);
}

TEST_F(PhantomMaps, TheWaterAroundAMapBecomesTheMedium) {
  write([](const hdf5::File& file) {
    const auto with_centre = [&](const char* name, float rim, float centre) {
      std::vector<float> values(9, rim);
      values[4] = centre;
      file.write(name, values, {1, 3, 3});
    };
    with_centre("c0", 1482, 1550);
    with_centre("rho0", 998, 1050);
    with_centre("attenuation", 0.25, 1);
    file.write("dx", std::vector{0.01}, {1, 1, 1});
  });
  const Scan found = scan("map: m.h5");
  EXPECT_EQ(found.reference_speed, 1482);
  EXPECT_THAT(found.truth.value_or(Truth{}).labels, ElementsAre(0, 0, 0, 0, 2, 0, 0, 0, 0));
  EXPECT_FLOAT_EQ(found.readings.tof.at(1), 0.21 / 1482 + 0.01 / 1550);
  EXPECT_FLOAT_EQ(found.readings.loss.at(1), 0.75 * 2.5);
  EXPECT_THAT(warnings, IsEmpty());
  std::ignore = scan("map: m.h5", "sound_speed: 1500");
  EXPECT_THAT(warnings, HasSubstr("rim has 1482 m/s"));
}

TEST_F(PhantomMaps, LabelsTakeTheirTissuesFromATable) {
  write([](const hdf5::File& file) { file.write("kinds", std::vector{0, 7, 7, 0, 3, 0}, {2, 3}); });
  const std::string map = "map: {file: m.h5, spacing: 10 mm}, ";
  const Truth found = truth(
      map + "tissues: [{label: 7, tissue: fat, density: 900}, {label: 3, sound_speed: 1600}]");
  EXPECT_THAT(found.maps["sound_speed"], ElementsAre(1500, 1460, 1460, 1500, 1600, 1500));
  EXPECT_THAT(found.maps["density"], ElementsAre(1000, 900, 900, 1000, 1000, 1000));
  EXPECT_THAT(found.labels, ElementsAre(0, 7, 7, 0, 3, 0));
  EXPECT_THAT(refused(map + "tissues: [{label: 7, tissue: fat}]"), HasSubstr("the label 3"));
}

TEST_F(PhantomMaps, AStrideModelHasXFirst) {
  write([](const hdf5::File& file) {
    file.write("data", transposed, {3, 2});
    file.write("space/spacing", std::vector{0.01, 0.01}, {2});
  });
  expect_speeds(truth("map: m.h5"), 0, 0);
}

TEST_F(PhantomMaps, StridesOwnBreastIsRead) {
  RECON_REQUIRE_DATA(path, "stride/anastasio2D-TrueModel.h5");
  const Truth found = truth("map: " + yaml_string(path));
  EXPECT_EQ(found.maps.axes.size(), (Extent{356, 385, 1}));
  EXPECT_NEAR(found.maps.axes.centres[0].back(), 0.5e-3 * 355 / 2, 1e-9);
  EXPECT_EQ(std::ranges::max(found.maps["sound_speed"]), 1650);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(PhantomMaps, ATruthAndAResultComeBackInTheirPlaces) {
  const Outcome first = run_recon(folder,
                                  "simulate --set output=scan.h5 --set array.elements=24 --set "
                                  "'phantom={kind: limb, spacing: 4 mm, center: [9 mm, 0]}'");
  ASSERT_EQ(first.status, 0) << first.err;
  const auto stored = [&](const char* file, const char* name) {
    return hdf5::File::open(folder / file).dataset(name).read<float>();
  };
  const Truth again = truth("map: scan.h5");
  for (const std::string name : {"sound_speed", "attenuation", "density"})
    EXPECT_EQ(again.maps[name], stored("scan.h5", ("/truth/" + name).c_str()));
  EXPECT_THAT(again.labels, ElementsAreArray(stored("scan.h5", "/truth/labels")));
  EXPECT_FLOAT_EQ(again.maps.axes.centres[0][0], stored("scan.h5", "/truth/x")[0]);
  EXPECT_THAT(run_recon(folder, "simulate --set output=scan.h5 --set phantom.map=scan.h5").err,
              HasSubstr("scan.h5"));

  std::vector<std::string> results{"r.h5"};
#ifdef RECON_HAS_NIFTI
  results.emplace_back("r.nii.gz");
#endif
  for (const std::string& result : results) {
    const Outcome solved =
        run_recon(folder,
                  "--set input=scan.h5 --set 'grid={size: [20, 16], spacing: 12 mm, center: [5 mm, "
                  "0]}' --set solver.iterations=5 --set output=" +
                      result);
    ASSERT_EQ(solved.status, 0) << solved.err;
    const Truth found = truth("map: " + result);
    EXPECT_EQ(found.maps["sound_speed"], stored("r.h5", "/sound_speed"));
    EXPECT_NEAR(found.maps.axes.centres[0][0], stored("r.h5", "/x")[0], 1e-7);
  }
}

#ifdef RECON_HAS_NIFTI
TEST_F(PhantomMaps, AnotherScannersNiftiIsTurnedScaledAndCentred) {
  // Its first axis runs down y, and its second along x.
  const std::array<std::int64_t, 8> lengths{2, 2, 3, 1, 1, 1, 1, 1};
  const std::unique_ptr<nifti_image, void (*)(nifti_image*)> image(
      nifti_make_new_nim(lengths.data(), DT_INT16, 1), nifti_image_free);
  std::ranges::copy(std::array<std::int16_t, 6>{4, 1, 5, 2, 6, 3},
                    static_cast<std::int16_t*>(image->data));
  image->scl_slope = 10;
  image->scl_inter = 1500;
  image->sform_code = NIFTI_XFORM_SCANNER_ANAT;
  image->sto_xyz = {{{0, 10, 0, 300}, {-10, 0, 0, 400}, {0, 0, 1, 50}, {0, 0, 0, 1}}};
  nifti_set_filenames(image.get(), (folder / "m.nii").c_str(), 0, 1);
  nifti_image_write(image.get());
  expect_speeds(truth("map: m.nii"), 0, 0);

  folder.write("cut.nii", read_bytes(folder / "m.nii").substr(0, 356));
  EXPECT_THAT(refused("map: cut.nii"), HasSubstr("is incomplete"));
}
#endif

#ifdef RECON_HAS_MATIO
TEST_F(PhantomMaps, InMatlabXIsTheRow) {
  mat_t* const file = Mat_CreateVer((folder / "m.mat").c_str(), nullptr, MAT_FT_MAT5);
  std::array<std::size_t, 2> sizes{3, 2};
  std::vector<float> values = speeds;
  matvar_t* const array =
      Mat_VarCreate("c", MAT_C_SINGLE, MAT_T_SINGLE, 2, sizes.data(), values.data(), 0);
  Mat_VarWrite(file, array, MAT_COMPRESSION_NONE);
  Mat_VarFree(array);
  Mat_Close(file);
  expect_speeds(truth("map: {file: m.mat, spacing: 10 mm}"), 0, 0);
  EXPECT_EQ(truth("map: {file: m.mat, spacing: 10 mm, axes: [y, x]}").maps["sound_speed"],
            transposed);
}
#endif

TEST_F(PhantomMaps, KeysOfWavesAreRefusedElsewhere) {
  EXPECT_THAT(refused("", "snapshots: {times: [1 us]}"), HasSubstr("set rays.model to waves"));
  const std::string waves = "rays: {model: waves}\n";
  EXPECT_THAT(refused("", waves + "attenuation_power: 3"), HasSubstr("from 0 to 2"));
  EXPECT_THAT(refused("", waves + "signals: {pulse: [0, 1, -1]}"),
              HasSubstr("needs signals.sampling_rate"));
  EXPECT_THAT(refused("", waves + "signals: {pulse: [0, 0], sampling_rate: 1 MHz}"),
              HasSubstr("not all zero"));
}

}  // namespace
}  // namespace recon::testing
