#include "tests/support/inputs.hpp"

#ifndef RECON_HAS_MATIO
TEST(MatFiles, AreRead) { GTEST_SKIP() << "built without matio"; }
#else
#include <matio.h>

#include <numbers>
#include <numeric>

#include "io/arrays/array_file.hpp"
#include "io/arrays/reordered_traces.hpp"
#include "io/files/result_file.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/scans.hpp"
#include "tests/support/signals.hpp"

namespace recon::testing {
namespace {

namespace fs = std::filesystem;
using namespace ::testing;
using Sizes = std::vector<std::size_t>;

/// Sizes and values are in MATLAB's order, with the first axis fastest.
matvar_t* numbers(const char* name, Sizes sizes, std::vector<double> values) {
  return Mat_VarCreate(name, MAT_C_DOUBLE, MAT_T_DOUBLE, int(sizes.size()), sizes.data(),
                       values.data(), 0);
}

matvar_t* text(const char* name, std::u16string letters) {
  return Mat_VarCreate(name, MAT_C_CHAR, MAT_T_UINT16, 2, Sizes{1, letters.size()}.data(),
                       letters.data(), 0);
}

/// `fields` has those of the first element, then those of the second, and so on.
matvar_t* structs(const char* name, std::size_t count, std::vector<matvar_t*> fields) {
  fields.push_back(nullptr);
  return Mat_VarCreate(name, MAT_C_STRUCT, MAT_T_STRUCT, 2, Sizes{1, count}.data(),
                       static_cast<void*>(fields.data()), 0);
}

matvar_t* cells(const char* name, std::vector<matvar_t*> entries) {
  return Mat_VarCreate(name, MAT_C_CELL, MAT_T_CELL, 2, Sizes{1, entries.size()}.data(),
                       static_cast<void*>(entries.data()), 0);
}

matvar_t* rows_of(const char* name, std::span<const Point> points, std::size_t width) {
  std::vector<double> values;
  for (int axis = 0; axis < int(width); ++axis) {
    for (const Point point : points) values.push_back(point[axis]);
  }
  return numbers(name, {points.size(), width}, values);
}

std::vector<double> counting(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::vector<float> all_traces(const TraceSource& source) {
  std::vector<float> values(source.traces() * source.format().samples);
  if (source.format().type == SampleType::float32) {
    source.read(0, source.traces(), values.data());
    return values;
  }
  std::vector<std::int16_t> counts(values.size());
  source.read(0, source.traces(), counts.data());
  return {counts.begin(), counts.end()};
}

struct Saving {
  mat_ft version;
  matio_compression compression;
};

std::string name_of(const TestParamInfo<Saving>& which) {
  if (which.param.version == MAT_FT_MAT73) return "v73";
  return which.param.compression == MAT_COMPRESSION_NONE ? "v6" : "v7";
}

struct MatFiles : Inputs, WithParamInterface<Saving> {
  void save(const std::string& name, const std::vector<matvar_t*>& variables) const {
    fs::create_directories((folder / name).parent_path());
    mat_t* const file = Mat_CreateVer((folder / name).c_str(), nullptr, GetParam().version);
    for (matvar_t* const variable : variables) {
      EXPECT_EQ(Mat_VarWrite(file, variable, GetParam().compression), 0);
      Mat_VarFree(variable);
    }
    Mat_Close(file);
  }
};

INSTANTIATE_TEST_SUITE_P(, MatFiles,
                         Values(Saving{MAT_FT_MAT5, MAT_COMPRESSION_NONE},
                                Saving{MAT_FT_MAT5, MAT_COMPRESSION_ZLIB},
                                Saving{MAT_FT_MAT73, MAT_COMPRESSION_ZLIB}),
                         name_of);

TEST_P(MatFiles, ReversedAxesGiveWhatTheNativeFileHolds) {
  const ScanGeometry geometry{2, ring_array(3, 0.1).emitters, ring_array(5, 0.2).emitters};
  std::vector<double> in_c_order;
  for (int i = 0; i < 3 * 5 * 7; ++i) {
    const int place = i / 35 + 3 * (i / 7 % 5) + 15 * (i % 7);
    in_c_order.push_back(place);
  }
  OutputFile(folder / "s.h5").write_hdf5([&](const hdf5::File& file) {
    write_scan(file, {.geometry = geometry});
    file.write("signals", in_c_order, {3, 5, 7}).set_attribute("sampling_rate", 1e7);
  });
  save("s.mat",
       {structs("array", 1,
                {rows_of("tx", geometry.emitters, 2), rows_of("rx", geometry.receivers, 2)}),
        numbers("data", {3, 5, 7}, counting(105))});
  const Scan native = read_scan(folder / "s.h5");
  const Scan mapped = read(
      "file: s.mat, emitters: array.tx, receivers: array.rx, signals: {name: data, sampling_rate: "
      "10 MHz}");
  EXPECT_EQ(mapped.geometry.emitters, native.geometry.emitters);
  EXPECT_EQ(mapped.geometry.receivers, native.geometry.receivers);
  EXPECT_EQ(mapped.signals.object->format().sampling_rate, 1e7);
  EXPECT_EQ(all_traces(*mapped.signals.object), all_traces(*native.signals.object));
}

TEST_P(MatFiles, BlocksOfAnySizeGiveTheSameTraces) {
  const std::vector axes{Axis::of("pose", 2), Axis::of("emitter", 3), Axis::of("receiver", 5),
                         Axis::of("time", 7)};
  Sizes sizes{2, 3, 5, 7};
  do {
    save("s.mat", {numbers("s", sizes, counting(210))});
    const SharedArray array = open_arrays(folder / "s.mat")->find("s");
    const auto traces = [&](Index block) {
      return all_traces(
          *reordered_traces(array, arrangements(*array, axes).at(0), {7}, block * 28));
    };
    for (const Index block : {1, 2, 10, 15})
      ASSERT_EQ(traces(block), traces(30)) << PrintToString(sizes) << block;
  } while (std::ranges::next_permutation(sizes).found);
}

TEST_P(MatFiles, KarmanosRingsNeedNoMapping) {
  save("k.mat",
       {numbers("full_dataset", {3, 4, 4}, counting(48)), numbers("time", {1, 3}, {-1e-6, 0, 1e-6}),
        numbers("transducerPositionsXY", {2, 4}, {1, 0, 0, 1, -1, 0, 0, -1})});
  const Scan scan = read_scan(folder / "k.mat");
  EXPECT_EQ(scan.geometry.receivers.at(3), (Point{0, -1, 0}));
  EXPECT_DOUBLE_EQ(scan.signals.object->format().sampling_rate, 1e6);
  EXPECT_EQ(scan.signals.object->format().start_time, -1e-6);
  EXPECT_THAT(all_traces(*scan.signals.object), ElementsAreArray(counting(48)));
}

TEST_P(MatFiles, ACutFileIsRefusedWhereverItEnds) {
  save("s.mat", {numbers("emitters", {4, 2}, counting(8)),
                 numbers("receivers", {4, 2}, counting(8)), numbers("tof", {4, 4}, counting(16))});
  EXPECT_THAT(read_scan(folder / "s.mat").readings.tof, SizeIs(16));
  const std::string bytes = read_bytes(folder / "s.mat");
  for (std::size_t size = 0; size < bytes.size(); size += bytes.size() / 40) {
    EXPECT_THAT(refusal([&] { read_scan(folder.write("cut.mat", bytes.substr(0, size))); }),
                HasSubstr("cut.mat"))
        << size;
  }
}

TEST_P(MatFiles, NamesReachAnyDepthAsInMatlab) {
  const auto times = [](double value) { return numbers("times", {1, 1}, {value}); };
  const auto holder = [&](const char* name, double value) {
    return structs(name, 1, {times(value)});
  };
  save("s.mat", {cells("shots", {holder("", 1), holder("", 2)}),
                 structs("runs", 2, {holder("pick", 3), holder("pick", 4)}),
                 cells("a", {cells("", {times(5), times(6)})}), holder("one", 7),
                 structs("b", 1, {cells("c", {times(8)})})});
  const auto file = open_arrays(folder / "s.mat");
  const std::map<std::string, double> found{
      {"shots{2}.times", 2}, {"runs(1).pick.times", 3}, {"runs(2).pick(1).times", 4},
      {"a{1}{2}", 6},        {"one(1).times", 7},       {"one.times", 7},
      {"b(1).c{1}", 8}};
  for (const auto& [name, value] : found)
    EXPECT_THAT(require_array(*file, "s.mat", name)->values<double>(), ElementsAre(value)) << name;
  for (const char* name : {"shots{3}.times", "shots{0}", "a{1}{1,2}", "one(2).times",
                           "runs.pick.times", "shots.times", "one.times{1}", "one.times.x"})
    EXPECT_EQ(file->find(name), nullptr) << name;
}

TEST_F(Inputs, AMatlabTableBeforeVersion73IsNamed) {
  // An opaque array: its flags, its name T, and the word MCOS.
  const std::array<std::uint32_t, 10> variable{14, 32,      6,   8,       17,
                                               0,  0x10001, 'T', 0x40001, 0x534f434d};
  std::string bytes = std::string(124, ' ') + std::string("\0\1IM", 4);
  bytes.append(reinterpret_cast<const char*>(variable.data()), sizeof variable);
  EXPECT_THAT(refusal([&] { return open_arrays(folder.write("s.mat", bytes))->find("T"); }),
              HasSubstr("table2array(T)"));
}

TEST_P(MatFiles, DeepNestingIsRefused) {
  matvar_t* nest = numbers("a", {1, 1}, {1});
  for (int depth = 0; depth < 40; ++depth) nest = structs("a", 1, {nest});
  save("s.mat", {nest});
  EXPECT_THAT(refusal([&] { read_scan(folder / "s.mat"); }),
              HasSubstr(GetParam().version == MAT_FT_MAT5 ? "deeper than 32" : "is missing"));
}

struct KitFolder : MatFiles {
  static constexpr std::size_t per_module = 4;

  void save_geometry(std::span<const Point> points) const {
    std::vector<matvar_t*> modules;
    for (std::size_t at = 0; at < points.size(); at += per_module) {
      modules.push_back(rows_of("transducerPositions", points.subspan(at, per_module), 3));
    }
    save("geometry.mat", {structs("TASElements", modules.size(), modules)});
  }

  /// With the receivers backwards and each at its own gain.
  void save_signals(const std::string& name, const TraceSource& source,
                    std::size_t elements) const {
    const std::vector<float> traces = all_traces(source);
    const std::size_t samples = source.format().samples;
    for (std::size_t emitter = 0; emitter < elements; ++emitter) {
      std::vector<double> scans, modules, numbers_in_module, gains;
      for (std::size_t receiver = elements; receiver-- > 0;) {
        const std::size_t module = receiver / per_module;
        modules.push_back(double(module + 1));
        numbers_in_module.push_back(double(receiver % per_module + 1));
        gains.push_back(double(1 + receiver % 2));
        for (std::size_t t = 0; t < samples; ++t) {
          scans.push_back(gains.back() * traces[(emitter * elements + receiver) * samples + t]);
        }
      }
      save(fmt::format("{}/TAS{:03}/TASRotation01/Emitter{:02}.mat", name, emitter / per_module + 1,
                       emitter % per_module + 1),
           {numbers("AScans", {samples, elements}, scans),
            numbers("TASIndices", {1, elements}, modules),
            numbers("receiverIndices", {1, elements}, numbers_in_module),
            numbers("Amplification", {elements, 1}, gains)});
    }
  }

  void save_one_trace(int position, const std::vector<double>& samples) const {
    save(fmt::format("scan/TAS002/TASRotation{:02}/Emitter01.mat", position),
         {numbers("AScans", {samples.size(), 1}, samples), numbers("TASIndices", {1, 1}, {1}),
          numbers("receiverIndices", {1, 1}, {3})});
  }
};

INSTANTIATE_TEST_SUITE_P(, KitFolder,
                         Values(Saving{MAT_FT_MAT5, MAT_COMPRESSION_ZLIB},
                                Saving{MAT_FT_MAT73, MAT_COMPRESSION_NONE}),
                         name_of);

TEST_P(KitFolder, GivesThePicksOfTheSameSignalsInANativeFile) {
  Simulation simulation{
      .geometry = ring_array(12, 0.04), .phantom = {.spacing = 4e-3}, .frequency = 2e6};
  simulation.scanner = Scanner{.sampling_rate = 10e6};
  const Scan simulated = simulate(simulation);
  write_scan(OutputFile(folder / "s.h5"), simulated);
  save_geometry(simulated.geometry.emitters);
  save_signals("scan", *simulated.signals.object, 12);
  save_signals("water", *simulated.signals.water, 12);
  Scan native =
      read("file: s.h5, signals: {start_time: 2 us}, reference: {signals: {start_time: 2 us}}");
  Scan kit = read(
      "file: scan, geometry: geometry.mat, reference: {signals: {file: water}, sound_speed: {file: "
      "s.h5}}");
  for (Scan* const scan : {&native, &kit}) pick(*scan);
  EXPECT_THAT(native.readings.delay, Contains(Not(IsNan())).Times(Gt(100)));
  EXPECT_THAT(kit.readings.delay, Pointwise(NanSensitiveFloatNear(1e-12F), native.readings.delay));
}

TEST_P(KitFolder, DecodesFloat16AndTakesMovementsAndTemperatures) {
  save_geometry(ring_array(8, 0.1).emitters);
  save_one_trace(1, {0, 0, 0, 0});
  save_one_trace(2, {5, 0x87ff, 0x1801, 0x9001 - 0x10000});
  save(
      "scan/info.mat",
      {structs("MeasInfo", 1, {text("Hardware", u"USCT3dv3"), text("AScanDatatype", u"float16")})});
  save("scan/Movements.mat", {numbers("MovementsListreal", {2, 2}, {0, 90, 0, 0.01})});
  save("scan/TASTemp.mat", {numbers("TASTemperature", {2, 2, 2}, {30, 1, NAN, 1, 31, 1, 32, 1})});
  save("scan/CE.mat",
       {numbers("CE", {1, 200}, std::vector(200, 1.0)), numbers("CE_SF", {1, 1}, {20e6})});
  const Scan scan = read("file: scan, geometry: geometry.mat");
  std::vector<float> expected(2 * 8 * 8 * 4);
  std::ranges::copy(std::array{5, -1, 2049 * 4, -4095 * 2}, &expected[((8 + 4) * 8 + 2) * 4]);
  EXPECT_EQ(all_traces(*scan.signals.object), expected);
  EXPECT_EQ(scan.geometry.poses.at(0)({1, 0, 0}), (Point{1, 0, 0}));
  EXPECT_LT(norm(scan.geometry.poses.at(1)({1, 0, 0}) - Point{0, 1, 0.01}), 1e-15);
  EXPECT_EQ(scan.temperature, 31);
  ASSERT_THAT(scan.signals.excitation, SizeIs(100));
  EXPECT_NEAR(scan.signals.excitation[50], 1, 1e-3);
  EXPECT_THAT(refusal([&] { return read("file: scan"); }),
              HasSubstr("name the scanner's geometry"));
}

TEST_P(KitFolder, PositionsWithoutMeasuredMovementsAreNotStacked) {
  save_geometry(ring_array(8, 0.1).emitters);
  save_one_trace(1, {1, 2});
  save("scan/Movements.mat", {numbers("MovementsListreal", {2, 2}, {NAN, NAN, NAN, NAN})});
  const auto poses = [&] { return read("file: scan, geometry: geometry.mat").geometry.poses; };
  EXPECT_THAT(poses(), IsEmpty());
  save_one_trace(2, {1, 2});
  EXPECT_THAT(refusal(poses), HasSubstr("position 1 cannot be placed"));
  save("scan/info.mat", {structs("MetaData", 1,
                                 {numbers("PositionRotation", {1, 2}, {0, 90}),
                                  numbers("PositionLift", {1, 2}, {0, 2e5})})});
  EXPECT_LT(norm(poses().at(1)({1, 0, 0}) - Point{0, 1, 0.02}), 1e-15);
}

TEST_P(KitFolder, TakesTheMeasuredExcitationAndEarlyLayouts) {
  save_geometry(ring_array(8, 0.1).emitters);
  save("scan/TAS001/TASRotation01/Emitter01.mat",
       {numbers("AScans", {2, 3001}, counting(6002)), numbers("TASIndices", {2, 1}, {1, 1}),
        numbers("receiverIndices", {2, 1}, {1, 2})});
  save("scan/CE.mat", {numbers("CE", {1, 2}, {1, 1})});
  save("scan/CEMeasured.mat", {numbers("CEMeasured", {2, 2}, {4, 0x87ff, 6, 3})});
  const auto signals = [&] { return read("file: scan, geometry: geometry.mat").signals; };
  const auto source = signals().object;
  ASSERT_EQ(source->format().samples, 3000);
  std::vector<float> trace(3000);
  source->read(1, 1, trace.data());
  EXPECT_EQ(trace.front(), 3);
  EXPECT_EQ(trace.back(), 6001);
  save("scan/info.mat", {text("AScanDatatype", u"float16")});
  EXPECT_THAT(signals().excitation, ElementsAre(5, 1));
}

TEST_P(KitFolder, RestoresAnUndersampledBand) {
  std::vector<double> trace, every_third;
  for (int t = 0; t < 60; ++t) {
    trace.push_back(100 * std::cos(2 * std::numbers::pi * t / 4 + 1));  // 2.5 MHz
    if (t % 3 == 0) every_third.push_back(trace.back());
  }
  save_geometry(ring_array(8, 0.1).emitters);
  save_one_trace(1, every_third);
  save("scan/info.mat", {numbers("Bandpassundersampling", {1, 1}, {1})});
  std::vector<float> found(60);
  read("file: scan, geometry: geometry.mat").signals.object->read(4 * 8 + 2, 1, found.data());
  EXPECT_THAT(found, Pointwise(FloatNear(1e-3F), trace));
}

struct RealFiles : Inputs {
  /// Runs a shipped config beside a link to the folder of `file`.
  [[nodiscard]] Outcome run_shipped(const std::string& config, const fs::path& file) const {
    fs::create_directory_symlink(file.parent_path(), folder.path() / file.parent_path().filename());
    fs::copy(source_file("configs/" + config), folder.path());
    return run_recon(folder, "--config " + config + coarse);
  }

  const std::string coarse = " --set device=cpu --set 'grid.size=[48, 48]'";
};

TEST_F(RealFiles, KitGeometriesLoad) {
  RECON_REQUIRE_DATA(second, "kit/geometryFileUSCT3Dv2_3.mat");
  RECON_REQUIRE_DATA(third,
                     "kit/usct3.0_geometry_v1.83_KITnumbering_TAS_rotation_rand_optimized.mat");
  const ScanGeometry geometry = read_scan_geometry({second});
  EXPECT_THAT(geometry.shape(), ElementsAre(628, 1413));
  EXPECT_LT(norm(geometry.emitters[1] - Point{-0.1293852, -0.001, 0.016}), 1e-7);
  EXPECT_THAT(read_scan_geometry({third}).shape(), ElementsAre(2304, 2304));
}

TEST_F(RealFiles, OpenUstFromItsMatFilesGivesTheImageOfItsScanFile) {
  RECON_REQUIRE_DATA(scan, "open-ust/scan.h5");
  ASSERT_EQ(run_shipped("open_ust.yaml", scan).status, 0);
  ASSERT_EQ(run_recon(folder, "--set input=open-ust/scan.h5 --set output=r.h5" + coarse).status, 0);
  EXPECT_THAT(read_result_maps(folder / "out/open_ust.h5")["sound_speed"],
              Pointwise(FloatNear(0.05F), read_result_maps(folder / "r.h5")["sound_speed"]));
}

TEST_F(RealFiles, ArrenaesIsFittedWithinItsNoise) {
  RECON_REQUIRE_DATA(file, "arrenaes/AM13_data.mat");
  ASSERT_EQ(run_shipped("arrenaes.yaml", file).status, 0);
  const auto residual =
      hdf5::File::open(folder / "out/arrenaes.h5").dataset("fit/residual").read<double>();
  ASSERT_THAT(residual, SizeIs(702));
  EXPECT_LT(
      std::sqrt(std::inner_product(residual.begin(), residual.end(), residual.begin(), 0.0) / 702),
      0.8e-9);
}

}  // namespace
}  // namespace recon::testing
#endif
