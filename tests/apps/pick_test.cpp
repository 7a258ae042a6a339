#include "io/config/pick_config.hpp"
#include "io/files/scan_file.hpp"
#include "recon/simulation/arrays.hpp"
#include "recon/simulation/simulate.hpp"
#include "tests/support/files.hpp"

namespace recon::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Pick, ItsScanReconstructsAsTheSignalsDo) {
  const TempFolder folder;
  const std::string simulate =
      "simulate --config " + source_file("configs/signals_phantom.yaml").string() + " ";
  const std::string here = folder.path().string();
  ASSERT_EQ(run_recon(folder, simulate + "--set array.elements=48 --set output=" + here + "/raw.h5")
                .status,
            0);
  const Outcome picked = run_recon(
      folder, "pick --set output=picks.h5 --set report=picks.html --set input=" + here + "/raw.h5");
  ASSERT_EQ(picked.status, 0) << picked.err;
  EXPECT_THAT(picked.out, HasSubstr("dead element 17; reversed elements 5, 40"));
  EXPECT_THAT(picked.out, HasSubstr("positions corrected"));
  const std::string page = read_bytes(folder / "picks.html");
  for (const char* text : {"Picks of raw.h5", "Delays", "dead element 17", "CRC-32"})
    EXPECT_NE(page.find(text), std::string::npos) << text;
  EXPECT_EQ(page.find(folder.path().filename()), std::string::npos);
  const hdf5::File picks = hdf5::File::open(folder / "picks.h5");
  EXPECT_THAT(picks.dataset("/faults/reversed_receivers").read<int>(), ElementsAre(5, 40));
  EXPECT_FALSE(picks.has("/signals"));

  const auto maps_of = [&](const std::string& input) {
    const Outcome outcome =
        run_recon(folder,
                  "--set grid.spacing=2mm --set output=maps.h5 --set validate.max_rmse=14 "
                  "--set validate.max_attenuation_rmse=0.15 --set input=" +
                      input);
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_EQ(outcome.err.find(" 17 "), outcome.err.rfind(" 17 ")) << outcome.err;
    EXPECT_THAT(outcome.err, HasSubstr("element 17 "));
    const hdf5::File maps = hdf5::File::open(folder / "maps.h5");
    return std::pair(maps.dataset("/sound_speed").read<float>(),
                     maps.dataset("/attenuation").read<float>());
  };
  EXPECT_EQ(maps_of("raw.h5"), maps_of("picks.h5"));
  EXPECT_THAT(run_recon(folder, "pick --set input=picks.h5 --set output=again.h5").err,
              HasSubstr("has no /signals"));
}

TEST(Pick, MeetsItsTargetsOnSimulatedWaves) {
  RECON_REQUIRE_DATA(scan, "wave-ring.h5");
  const TempFolder folder;
  const Outcome outcome = run_recon(folder,
                                    "--set output=maps.h5 --set validate.max_rmse=12.5 "
                                    "--set validate.max_attenuation_rmse=0.15 --set input=" +
                                        scan.string());
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

TEST(SignalFiles, AnyRunOfTracesReadsBackInAnyType) {
  const TempFolder folder;
  Simulation simulation{.geometry = ring_array(5, 0.01), .scanner = Scanner{}};
  simulation.geometry.slice_z = {0, 0.001, 0.002};
  const Scan scan = simulate(simulation);
  const int samples = scan.signals.object->format().samples;
  std::vector<std::int16_t> counts(75 * samples);
  scan.signals.object->read(0, 75, counts.data());

  write_scan(OutputFile(folder / "int16.h5", {}), scan);
  const Signals direct = read_scan(folder / "int16.h5").signals;
  EXPECT_TRUE(direct.object->is_concurrent());
  EXPECT_EQ(direct.water->traces(), 25);

  const auto write_doubles = [&](const hdf5::Shape& shape, double rate) {
    OutputFile(folder / "double.h5", {}).write_hdf5([&](const hdf5::File& file) {
      write_scan(file, {.geometry = scan.geometry});
      file.write("/signals", std::vector<double>(counts.begin(), counts.end()), shape)
          .set_attribute("sampling_rate", rate);
    });
    return read_scan(folder / "double.h5").signals;
  };
  EXPECT_THAT(refusal([&] {
                write_doubles({samples, 3, 5, 5}, 1e7);
              }),
              HasSubstr("calls for (3, 5, 5, time); transpose it"));
  EXPECT_THAT(refusal([&] { write_doubles({3, 5, 5, samples}, 0); }), HasSubstr("sampling_rate"));
  const Signals converted = write_doubles({3, 5, 5, samples}, 1e7);

  for (const auto& [first, count] : {std::pair(0, 75), {3, 1}, {4, 58}, {25, 25}, {70, 5}}) {
    const auto from = counts.begin() + first * samples;
    std::vector<std::int16_t> stored(count * samples);
    std::vector<float> floats(stored.size());
    direct.object->read(first, count, stored.data());
    converted.object->read(first, count, floats.data());
    EXPECT_TRUE(std::equal(stored.begin(), stored.end(), from)) << first;
    EXPECT_TRUE(std::equal(floats.begin(), floats.end(), from)) << first;
  }
}

TEST(PickConfig, ListsStepsAndSurvivesBeingWritten) {
  const TempFolder folder;
  const auto read = [&](const std::string& text) {
    return read_picking(Setting::load(folder.write("c.yaml", text), {})["picking"]);
  };
  const PickSettings given =
      read("picking: {picker: aic, steps: [band_pass], band: [0.5 MHz, 2 MHz], blank: 4 us}");
  const PickSettings again = read(picking_config(given));
  EXPECT_EQ(again.picker, Picker::aic);
  EXPECT_TRUE(again.band_pass && !again.average && !again.calibrate);
  EXPECT_EQ(again.band, (std::array{0.5e6, 2e6}));
  EXPECT_EQ(again.blank, 4e-6);
  EXPECT_THAT(refusal([&] { read("picking: {steps: [bandpass]}"); }), HasSubstr("band_pass"));
  EXPECT_THAT(refusal([&] { read("picking: {threshold: 30}"); }), HasSubstr("percentage"));
}

}  // namespace
}  // namespace recon::testing
