#include <hdf5.h>

#include <numeric>
#include <random>

#include "io/arrays/array_file.hpp"
#include "io/arrays/reordered_traces.hpp"
#include "io/config/input_config.hpp"
#include "kernels/runtime/error.hpp"
#include "tests/support/inputs.hpp"
#include "tests/support/scans.hpp"

namespace recon::testing {
namespace {

using namespace ::testing;

struct Tables : Inputs {
  [[nodiscard]] Scan table(const std::string& text, const char* name = "t.csv") const {
    return read_scan(folder.write(name, text));
  }
};

TEST_F(Tables, CsvIsTheSameHoweverItWasSaved) {
  for (const char* text : {
           "sx,sy,rx,ry,tof\n0,0.0015,0.2,0,1.335e-4\n0,0.0015,0.2,0.01,\n",
           "\ufeffMy scan, 3 May\r\n\r\nSX [mm];SY [mm];RX [cm];RY [mm];ToF "
           "[µs]\r\n0;1,5;20;0;133,5\r\n"
           ";;;;\r\n0;1,5;20;10;NA\r\n",
           "sx,sy,rx,ry,tof [\xb5s]\n0,0.0015,0.2,0,133.5\n0,0.0015,0.2,0.01,#N/A\n",
           "# sx sy rx ry tof [us]\n  0 .0015   .2 0 133.5\n# a note\n0 .0015 .2 .01 nan",
           "\"\",\"tof_us\",\"note\",rx,ry,sx,sy\r1,\"133.5\",\"a, "
           "b\",0.2,0,0,0.0015\r2,,,0.2,0.01,0,0.0015",
           "sx\tsy\trx\try\ttof\nmm\tmm\tmm\tmm\t(us)\n0\t1.5\t200\t0\t133.5\n0\t+1.5\t200\t10\t\n",
       }) {
    SCOPED_TRACE(text);
    const Scan scan = table(text);
    ASSERT_THAT(scan.geometry.emitters, SizeIs(1));
    EXPECT_DOUBLE_EQ(scan.geometry.emitters[0].y, 0.0015);
    EXPECT_LT(norm(scan.geometry.receivers.at(1) - Point{0.2, 0.01}), 1e-15);
    EXPECT_EQ(scan.geometry.pair(1).receiver, 1);
    EXPECT_THAT(scan.readings.tof, ElementsAre(FloatEq(133.5e-6F), IsNan()));
  }
}

TEST_F(Tables, CsvMistakesAreNamedWithTheirLine) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"1,2,3,4,5\n", "t.csv has no line of headings"},
      {"title\nsx,sy,sz,rx,ry,tof\n", "t.csv:2: there is no column rz"},
      {"sx,sy,rx,ry,tof,tof\n", "two columns tof"},
      {"sx,sy,rx,ry,tof\n", "no ray follows"},
      {"sx,sy,rx,ry,tof\n0,0,1,1,2\n0,0,1", "t.csv:3: 3 values under 5 headings"},
      {"sx,sy,rx,ry,tof\n0,0,1,1,2,5\n", "put semicolons between"},
      {"sx;sy;rx;ry;tof\n0;0,5;1;1;2\n0;0;1;1;1.234\n",
       "t.csv:3: tof: '1.234' has '.' where line 2"},
      {"sx,sy,rx,ry,tof\n0,,1,1,2\n", "sy needs a value"},
      {"sx,sy,rx,ry,tof\n0,0,1,1,soon\n", "'soon' is not a number"},
      {"sx,sy,rx,ry,tof\n0,0,1,1,2\n#REF!,0,1,1,2\n", "t.csv:3: sx: '#REF!'"},
      {"sx,sy,rx,ry,tof [mm]\n0,0,1,1,2\n", "use one of s, ms"},
      {"sx [mm],sy,rx,ry,tof\n0,0,1,1,2\n", "only one of sx and sy"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(refusal([&] { return table(mistake.first); }), HasSubstr(mistake.second));
  }
  EXPECT_THAT(refusal([&] { return table(std::string(70'000, 'x')); }), HasSubstr("longer than"));
}

TEST_F(Tables, ALongCsvKeepsItsOrderAndNamesItsFirstFault) {
  std::string text = "sx;sy;rx;ry;tof\r\n";
  std::vector<float> times;
  for (int row = 0; row < 50'000; ++row) {
    text += fmt::format("{};0;{};1;{}\r\n", row / 100, row % 100, row);
    times.push_back(float(row));
  }
  const Scan scan = table(text);
  EXPECT_EQ(scan.readings.tof, times);
  EXPECT_EQ(scan.geometry.emitters.at(scan.geometry.pair(49'950).emitter).x, 499);
  text.replace(text.find("0;0;0;1;0"), 1, "0,5");
  EXPECT_THAT(refusal([&] { return table(text + "0;0;0;1;0.5"); }),
              HasSubstr("t.csv:50002: tof: '0.5' has '.' where line 2"));
  text.replace(text.find("300;0;0"), 1, "x");
  EXPECT_THAT(refusal([&] { return table(text + "0"); }), HasSubstr("t.csv:30002: sx"));
}

TEST_F(Tables, AQuotedNoteMayHoldLineBreaksButAStrayQuoteSwallowsNothing) {
  const std::string headings = "note,sx,sy,rx,ry,tof\r\n";
  EXPECT_THAT(table(headings + "\"a \"\"b\"\",\r\n\n# c\",0,0,1,1,2\n5\" pipe,0,1,1,1,3\n"
                               "6\" pipe,0,2,1,1,4\n")
                  .readings.tof,
              ElementsAre(2, 3, 4));
  EXPECT_THAT(refusal([&] { return table(headings + "\"a\nb\",0,0,1,1,2\n,0,0,1,1,x"); }),
              HasSubstr("t.csv:4: tof"));

  // Long enough to be read in pieces, which then begin inside a note that looks like a row.
  std::string text = "sx,sy,rx,ry,tof,note\n";
  for (int row = 0; row < 600; ++row)
    text += fmt::format("0,0,1,{},2,\"{:1000}\n0,0,9,9,9,end\"\n", row, "");
  EXPECT_THAT(table(text).readings.tof, AllOf(SizeIs(600), Each(2)));
}

TEST_F(Tables, TheConfigSettlesWhetherTofOrDelayIsMeant) {
  const std::string text = "sx,sy,rx,ry,tof,delay\n0,0,1,1,2,7\n0,1,1,1,3,7\n";
  EXPECT_THAT(refusal([&] { return table(text); }),
              AllOf(HasSubstr("t.csv: tof"), HasSubstr("t.csv: delay")));
  const Readings readings = read("file: t.csv, tof: tof").readings;
  EXPECT_THAT(readings.tof, ElementsAre(2, 3));
  EXPECT_THAT(readings.delay, IsEmpty());
  EXPECT_THAT(read("file: t.csv, delay: delay").readings.delay, ElementsAre(7, 7));
  EXPECT_THAT(refusal([&] { return read("file: t.csv, tof: tof, delay: delay"); }),
              HasSubstr("name only one"));
}

TEST_F(Tables, PlainTablesOfNumbersAreMapped) {
  folder.write("tx.csv", "# a, b\r\nX;Y\r\n0;1,5\r\n0;2\r\n0;3\r\n0;4\r\n");
  folder.write("rx.txt", "  1e2  0\n");
  folder.write("t.csv", "1,\nNA,\n3,\n4.5,\n");
  const std::string keys =
      "emitters: {file: tx.csv, units: mm}, receivers: {file: rx.txt}, tof: {file: t.csv}";
  const Scan scan = read(keys);
  EXPECT_DOUBLE_EQ(scan.geometry.emitters.at(0).y, 0.0015);
  EXPECT_EQ(scan.geometry.receivers.at(0).x, 100);
  EXPECT_THAT(scan.readings.tof, ElementsAre(1, IsNan(), 3, 4.5));
  folder.write("t.csv", "1,2,3\n");
  EXPECT_THAT(refusal([&] { return read(keys); }), HasSubstr("in input.pairs"));
  folder.write("t.csv", "1,2\n3\n");
  EXPECT_THAT(refusal([&] { return read(keys); }), HasSubstr("t.csv:2: 1 values after rows of 2"));
  folder.write("t.csv", "# sx,sy,rx,ry,tof\n0,0,1,1,5\n0,1,1,1,6\n0,2,1,1,7\n0,3,1,1,8\n");
  EXPECT_THAT(read(keys).readings.tof, ElementsAre(5, 6, 7, 8));
}

TEST_F(Tables, SetAddsToAShortInputAndDropsNoValue) {
  const auto config = folder.write("c.yaml", "input: a.mat\nsolver: lsqr");
  const Input found =
      read_input(Setting::load(config, {"input.tof=times", "input.tof.units=us"})["input"]);
  EXPECT_EQ(found.file, folder / "a.mat");
  EXPECT_EQ(found.parts.at("tof").name, "times");
  EXPECT_EQ(found.parts.at("tof").notes.units, "us");
  EXPECT_THAT(refusal([&] { Setting::load(config, {"solver.iterations=5"}); }),
              HasSubstr("solver is not a section"));
}

TEST_F(Tables, SgtTakesColumnsInAnyOrder) {
  const std::string points = "3 # points\n#X/mm Y/mm\n0 0\n1000 0 # a note\n0 2000\n";
  const Scan scan =
      table(points + "2\n# valid g err s t/ms\n1 2 0.001 1 4\n0 3 0.002 2 5\n1\n0 0\n", "t.sgt");
  EXPECT_EQ(scan.geometry.receivers.at(2), (Point{0, 2, 0}));
  EXPECT_EQ(scan.geometry.pair(1).emitter, 1);
  EXPECT_EQ(scan.geometry.pair(1).receiver, 2);
  EXPECT_THAT(scan.readings.tof, ElementsAre(FloatEq(0.004F), IsNan()));
  EXPECT_THAT(scan.readings.sigma, ElementsAre(0.001F, 0.002F));
  const std::pair<const char*, const char*> mistakes[] = {
      {"2000000000\n1 2 3\n", "ends after 1 of 2000000000 rows"},
      {"1\n0 2 3\n", "t.sgt:7: s is 0, but the points count from 1 to 3"},
      {"1\n1 2 3\n1 3 3\n", "more rows than were counted"},
      {"1\n#s g\n1 2\n", "no column t"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(refusal([&] { return table(points + mistake.first, "t.sgt"); }),
                HasSubstr(mistake.second));
  }
}

TEST_F(Tables, SgtTakesPyGimlisOtherSpellingsAndEndings) {
  const std::pair<const char*, const char*> files[] = {
      {"t.sgt", "# s g t err valid\n1 2 0.004 2e-4 0\n1 3 0.005 1e-4 0\n0\n"},
      {"t.dat", "# s g t/(ms) std\n1 2 4 2e-4\n1 3 5 1e-4\n"},
      {"t.data", "# s g t/s Error\n1 2 0.004 2e-4\n1 3 0.005 1e-4\n"},
      {"t.txt", "# s g t/ms err/%\n1 2 4 5\n1 3 5 2\n"}};
  for (const auto& [name, rows] : files) {
    const Scan scan = table(std::string("3\n# x y z\n0 0 0\n1 0 0\n0 2 0\n2\n") + rows, name);
    EXPECT_THAT(scan.readings.tof, Pointwise(FloatEq(), {4e-3F, 5e-3F})) << name;
    EXPECT_THAT(scan.readings.sigma, Pointwise(FloatEq(), {2e-4F, 1e-4F})) << name;
  }
}

TEST_F(Tables, ReadsPyGimlisExample) {
  RECON_REQUIRE_DATA(file, "pygimli/koenigsee.sgt");
  const Scan scan = read_scan(file);
  EXPECT_THAT(scan.geometry.emitters, AllOf(SizeIs(63), Contains(Point{51.5, 1.55})));
  EXPECT_THAT(scan.readings.tof, SizeIs(714));
  EXPECT_EQ(scan.readings.tof.back(), 0.00565F);
}

struct Mapped : Inputs {
  Mapped() {
    OutputFile(folder / "f.h5").write_hdf5([](const hdf5::File& file) {
      file.write("a/tx", std::vector<std::int16_t>{0, 0, 0, 0, 0, 10, 20, 30}, {2, 4});
      file.write("a/rx", std::vector{0.2, 0.0, 0.2, 0.1, 0.2, 0.2}, {3, 2});
      file.write("t", std::vector<int>{0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23}, {3, 4});
      file.write("square", std::vector(9, 1.0), {3, 3});
      file.write("ends", std::vector{1, 2, 4, 3, 3, 1}, {2, 3});
      file.write("three", std::vector{1, 2, 3}, {3});
    });
  }

  const std::string array = "file: f.h5, emitters: {name: a/tx, units: mm}, receivers: /a/rx, ";
};

TEST_F(Mapped, InfersAxesAndAppliesUnits) {
  const Scan scan = read(array + "tof: {name: t, units: us}, reference: {sound_speed: 1.5 km/s}");
  EXPECT_EQ(scan.geometry.emitters.at(2), (Point{0, 0.02, 0}));
  EXPECT_EQ(scan.geometry.receivers.at(1), (Point{0.2, 0.1, 0}));
  EXPECT_FLOAT_EQ(scan.readings.tof.at(3 * 1 + 2), 21e-6F);
  EXPECT_EQ(scan.reference_speed, 1500);
  const Scan listed = read(array + "pairs: {name: ends, count_from: 1}, tof: three");
  EXPECT_EQ(listed.geometry.pair(2).emitter, 3);
  EXPECT_EQ(listed.geometry.pair(2).receiver, 0);
}

TEST_F(Mapped, WhatTheConfigNamesWinsOverWhatTheFileHolds) {
  OutputFile(folder / "s.h5").write_hdf5([](const hdf5::File& file) {
    write_scan(file, {.geometry = ring_array(3, 0.1),
                      .readings = {.tof = std::vector(9, 2.F), .delay = std::vector(9, 3.F)}});
    file.write("signals", std::vector(27, 4.F), {3, 3, 3}).set_attribute("sampling_rate", 1e7);
  });
  EXPECT_THAT(read("file: s.h5").readings.delay, SizeIs(9));
  const Readings mapped = read("file: s.h5, tof: {file: f.h5, name: square}").readings;
  EXPECT_THAT(mapped.delay, IsEmpty());
  EXPECT_EQ(mapped.tof, std::vector(9, 1.F));
  for (const char* keys : {"signals: signals", "reference: {signals: signals}"}) {
    const Readings readings = read(std::string("file: s.h5, ") + keys).readings;
    EXPECT_TRUE(readings.tof.empty() && readings.delay.empty()) << keys;
  }
  EXPECT_EQ(
      read("file: s.h5, time: {file: f.h5, name: three}").signals.object->format().sampling_rate,
      1);
}

TEST_F(Mapped, MistakesNameTheKeyThatSettlesThem) {
  const std::pair<std::string, const char*> mistakes[] = {
      {array + "tof: times", "times is missing; it holds /a/rx, /a/tx, /ends"},
      {array + "tof: {name: t, axes: [emitter, receiver]}",
       "input.tof.axes to [receiver, emitter]"},
      {array + "pairs: ends, tof: three", "input.pairs.count_from"},
      {array + "tof: {name: t, unit: us}", "did you mean 'units'?"},
      {"file: f.h5, emitters: square, receivers: square, tof: square",
       "set input.emitters.axes to [element, coordinate] or [coordinate, element]"},
      {"emitters: a/tx", "input.emitters: names no file"},
      {"file: f.h5", "emitters: NAME}`; it holds /a/rx"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT(refusal([&] { return read(mistake.first); }), HasSubstr(mistake.second));
  }
}

TEST_F(Mapped, TheResolvedInputReadsBack) {
  const Input first =
      input(array +
            "signals: {file: 'x: y.mat', axes: [time, pair], start_time: 2 us}, "
            "slice_z: [1 mm, 2], reference: {tof: t, temperature: 30}, truth: {x: x}");
  const std::string text = input_config(first);
  const Input again =
      read_input(Setting::load(folder.write("r.yaml", "input: " + text), {})["input"]);
  EXPECT_EQ(input_config(again), text);
  EXPECT_EQ(again.files({}), first.files({}));
  EXPECT_THAT(again.parts.at("slice_z").values, ElementsAre(1e-3, 2));
  EXPECT_EQ(again.parts.at("signals").notes.numbers.at("start_time"), 2e-6);
}

TEST_F(Mapped, TracesComeInOrderFromAnyAxesAndBlocks) {
  std::mt19937 random(1);
  Shape shape{2, 3, 5, 7};
  do {
    std::vector<float> values(product(shape));
    std::iota(values.begin(), values.end(), 0.F);
    OutputFile(folder / "s.h5").write_hdf5([&](auto& file) { file.write("s", values, shape); });
    const SharedArray stored = open_arrays(folder / "s.h5")->find("s");
    const Arrangement order =
        arrangements(
            *stored,
            {Axis::of("pose", 2), Axis::of("emitter", 3), Axis::of("receiver", 5), {"time"}})
            .at(0);
    const auto source = reordered_traces(stored, order, {7}, Index(random() % 1000));
    const Index first = Index(random() % 15);
    std::vector<float> traces(7 * 15);
    source->read(first, 15, traces.data());
    for (Index i = 0; i < std::ssize(traces); ++i) {
      const Index trace = first + i / 7;
      const std::map<Index, Index> place{
          {2, trace / 15}, {3, trace / 5 % 3}, {5, trace % 5}, {7, i % 7}};
      Index expected = 0;
      for (const Index length : shape) expected = expected * length + place.at(length);
      ASSERT_EQ(traces[i], expected) << hdf5::to_string(shape);
    }
  } while (std::ranges::next_permutation(shape).found);
}

/// A scan file whose /tof is made through the library itself.
struct Hostile : Inputs {
  [[nodiscard]] std::string refused(
      const std::function<void(hid_t file, hid_t space, hid_t options)>& make,
      hsize_t elements = 8) const {
    Scan scan = uniform_scan(ring_array(8, 0.1));
    write_scan(OutputFile(other), scan);
    write_scan(OutputFile(folder / "s.h5"), {.geometry = ring_array(int(elements), 0.1)});
    const hid_t file = H5Fopen((folder / "s.h5").c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    const hid_t space = H5Screate_simple(2, std::array{elements, elements}.data(), nullptr);
    const hid_t options = H5Pcreate(H5P_DATASET_CREATE);
    make(file, space, options);
    for (const hid_t id : {options, space, file}) H5Idec_ref(id);
    return refusal([&] { read_scan(folder / "s.h5"); });
  }

  static void create(hid_t file, hid_t space, hid_t options, const char* name = "tof") {
    H5Dclose(H5Dcreate2(file, name, H5T_IEEE_F32BE, space, H5P_DEFAULT, options, H5P_DEFAULT));
  }

  std::string other = folder / "other.h5";
};

TEST_F(Hostile, NothingIsReadFromOtherFiles) {
  const auto link = [&](hid_t file, const char* name, const char* target) {
    H5Lcreate_external(other.c_str(), target, file, name, H5P_DEFAULT, H5P_DEFAULT);
  };
  const auto elsewhere = HasSubstr("another file");
  EXPECT_THAT(refused([&](hid_t file, auto...) { link(file, "tof", "tof"); }), elsewhere);
  EXPECT_THAT(refused([&](hid_t file, auto...) {
                link(file, "far", "/");
                H5Lcreate_soft("/far/tof", file, "tof", H5P_DEFAULT, H5P_DEFAULT);
              }),
              elsewhere);
  EXPECT_THAT(refused([&](hid_t file, hid_t space, hid_t options) {
                H5Pset_external(options, other.c_str(), 0, 256);
                create(file, space, options);
              }),
              elsewhere);
  const auto through = [&](const std::string& source_file, const char* source) {
    return refused([&](hid_t file, hid_t space, hid_t options) {
      link(file, "far", "tof");
      create(file, space, H5P_DEFAULT, "near");
      H5Pset_virtual(options, space, source_file.c_str(), source, space);
      create(file, space, options);
    });
  };
  EXPECT_THAT(through(other, "tof"), elsewhere);
  EXPECT_THAT(through(".", "far"), elsewhere);
  EXPECT_THAT(through(".", "tof"), HasSubstr("virtual twice over"));
  EXPECT_EQ(through(".", "near"), "no InputError");
}

TEST_F(Hostile, AbsurdSizesAreRefusedUnread) {
  EXPECT_THAT(refused([](auto... ids) { create(ids...); }, 5000),
              HasSubstr("next to nothing was written"));
  EXPECT_THAT(refused([](auto...) {}, 100'001), HasSubstr("over the limit"));
  EXPECT_THAT(
      refusal([&] { Setting::load(folder.write("c.yaml", std::string(2 << 20, '#')), {}); }),
      HasSubstr("too long for a config"));
  EXPECT_THAT(refusal([&] { return input("tof: " + std::string(100'000, '[')); }),
              HasSubstr("not valid YAML"));
}

}  // namespace
}  // namespace recon::testing
