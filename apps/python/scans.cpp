#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "apps/python/bindings.hpp"
#include "io/files/result_file.hpp"
#include "io/files/scan_file.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/job/job.hpp"
#include "io/job/provenance.hpp"
#include "io/outputs/result_formats.hpp"
#include "io/report/summary.hpp"
#include "recon/calibration/pick_and_calibrate.hpp"

// Arrays come and go under their names in a scan or result file, by way of such a file in memory.
// So they meet the same checks as any file.

namespace recon::python {
namespace {

/// Traces that stay in the caller's array.
class ArraySource final : public TraceSource {
 public:
  ArraySource(const TraceSource& checked, InArray array)
      : name_(checked.name()),
        format_(checked.format()),
        traces_(checked.traces()),
        array_(std::move(array)) {
    if (array_.dtype() != nb::dtype<float>() && array_.dtype() != nb::dtype<std::int16_t>()) {
      throw InputError("{} must hold int16 or float32", name_);
    }
  }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] TraceFormat format() const override { return format_; }
  [[nodiscard]] Index traces() const override { return traces_; }
  [[nodiscard]] bool is_concurrent() const override { return device_.is_cpu(); }

  void read(Index first, Index count, void* samples) const override {
    runtime(device_).download(device_.index, samples, array_.data(), first * format_.bytes(),
                              count * format_.bytes());
  }

 private:
  std::string name_;
  TraceFormat format_;
  Index traces_;
  InArray array_;
  Device device_ = device_of(array_);
};

using Attribute = std::tuple<std::string, std::string, double>;

Scan scan_from(const std::map<std::string, InArray>& arrays,
               const std::vector<Attribute>& attributes) {
  const EngineCall call;
  const hdf5::File file = hdf5::File::in_memory("scan");
  for (const auto& [name, array] : arrays) {
    const auto kind = nb::dlpack::dtype_code(array.dtype().code);
    const hdf5::NumberType type{kind == nb::dlpack::dtype_code::Float,
                                kind != nb::dlpack::dtype_code::UInt, int(array.itemsize())};
    const auto dataset =
        file.create_dataset(name, type, {array.shape_ptr(), array.shape_ptr() + array.ndim()});
    if (name.ends_with("/signals")) continue;  // left unwritten, it takes no memory
    if (!device_of(array).is_cpu()) throw InputError("{} must be on the CPU", name);
    dataset.write(type, array.data(), Index(array.size()));
  }
  for (const auto& [name, key, value] : attributes) file.dataset(name).set_attribute(key, value);

  Scan scan = read_scan(file);
  for (auto [source, name] : {std::pair{&scan.signals.object, "/signals"},
                              std::pair{&scan.signals.water, "/reference/signals"}}) {
    if (*source) *source = std::make_shared<ArraySource>(**source, arrays.at(name));
  }
  return scan;
}

template <class Write>
nb::object dataset_written_by(const std::string& name, const Write& write) {
  const hdf5::File file = hdf5::File::in_memory("memory", name);
  {
    const EngineCall call;
    write(file);
  }
  if (!file.has(name)) throw nb::key_error(name.c_str());
  const hdf5::Dataset dataset = file.dataset(name);
  const auto read = [&]<class T>(T) { return to_numpy(dataset.read<T>(), dataset.shape()); };
  const hdf5::NumberType type = dataset.type();
  if (type == hdf5::number_type<std::int16_t>) return read(std::int16_t{});
  if (!type.is_float) return read(std::int64_t{});
  return type.bytes == sizeof(float) ? read(float{}) : read(double{});
}

struct Solved {
  Result result;
  std::string config;  ///< as the result stores it
  std::string summary;
  std::vector<std::filesystem::path> inputs;

  Solved(Result solved, const Config& used, std::string resolved, const Stopwatch& stopwatch)
      : result(std::move(solved)),
        config(std::move(resolved)),
        summary(summarize(result, used.settings) + summarize(stopwatch)),
        inputs(used.input.files(used.file)) {}

  void write(const hdf5::File& file) const { write_result(file, result, config); }

  void save(const std::string& path, nb::handle warn) const {
    const EngineCall call;
    if (const std::string obstacle = obstacle_to_writing(path); !obstacle.empty())
      throw InputError("{}: {}", path, obstacle);
    Claims claims(inputs);
    Forecast forecast{result.problem.layout.geometry().slice_z};
    for (const Field& field : std::span(result.maps.fields).subspan(1))
      forecast.maps.push_back(field.name);
    const Writer writer = result_format(path)->prepare(path, forecast, claims);
    writer({.result = result, .config = config, .observer = observer_for(Py_None, warn)});
  }
};

void save_scan(const Scan& scan, const std::string& path) {
  if (result_format(path) != &hdf5_result)
    throw InputError("{}: a scan is saved as HDF5; end the name in .h5", path);
  write_scan(OutputFile(path, {scan.name}), scan);
}

Config without_files(const Overrides& overrides) {
  const Setting root = Setting::load({}, overrides);
  Config config{.limits = read_limits(root)};
  config.input = {"scan.h5"};  // only to complete the config that a result records
  config.settings = read_settings(root);
  return config;
}

Solved solve_scan(const Scan& scan, const Overrides& overrides, nb::handle progress,
                  nb::handle warn) {
  const EngineCall call;
  Config config = without_files(overrides);
  const bool is_from_file = scan.name != Scan{}.name;
  if (is_from_file) config.input = {scan.name};
  Stopwatch stopwatch;
  Result result =
      reconstruct(scan, config.settings, config.limits, stopwatch, observer_for(progress, warn));
  std::string resolved = is_from_file ? Provenance(config).resolved(result.inversion)
                                      : resolved_config(config, result.inversion);
  Solved solved(std::move(result), config, std::move(resolved), stopwatch);
  solved.inputs = {scan.name};
  return solved;
}

Solved solve_config(const std::string& path, const Overrides& overrides, nb::handle progress,
                    nb::handle warn) {
  const EngineCall call;
  const Config config = read_config(Setting::load(path, overrides));
  FinishedJob job = run_job(config, observer_for(progress, warn));
  return {std::move(job.result), config, job.config, job.stopwatch};
}

Scan pick_scan(const Scan& scan, const Overrides& overrides, nb::handle progress, nb::handle warn) {
  const EngineCall call;
  const Settings settings = without_files(overrides).settings;
  return picked_scan(
      scan, pick_and_calibrate(scan, settings.picking,
                               context_for(settings, observer_for(progress, warn)), /*anew=*/true));
}

/// A view that keeps the result alive.
nb::object map_of(nb::handle owner, const std::vector<float>& values) {
  if (values.empty()) return nb::none();
  const std::vector<Index> shape = nb::cast<const Solved&>(owner).result.maps.axes.shape();
  const std::vector<std::size_t> sizes(shape.begin(), shape.end());
  return nb::cast(nb::ndarray<nb::numpy, float>(const_cast<float*>(values.data()), sizes.size(),
                                                sizes.data(), owner));
}

}  // namespace

void bind_scans(nb::module_& module) {
  const auto released = nb::call_guard<EngineCall>();
  nb::class_<Scan>(module, "Scan")
      .def("dataset",
           [](const Scan& scan, const std::string& name) {
             return dataset_written_by(name,
                                       [&](const hdf5::File& file) { write_scan(file, scan); });
           })
      .def("save", save_scan, released);

  nb::class_<Solved>(module, "Result")
      .def_ro("summary", &Solved::summary)
      .def("missed_limits", [](const Solved& solved) { return solved.result.missed_limits; })
      .def("axes",
           [](const Solved& solved) {
             const Axes& axes = solved.result.maps.axes;
             return std::vector(axes.centres.begin(), axes.centres.begin() + axes.dimensions);
           })
      .def("maps",
           [](nb::handle self) {
             const Result& result = nb::cast<const Solved&>(self).result;
             return nb::make_tuple(map_of(self, result.maps["sound_speed"]),
                                   map_of(self, result.maps["attenuation"]),
                                   map_of(self, result.inversion.coverage));
           })
      .def("dataset",
           [](const Solved& solved, const std::string& name) {
             return dataset_written_by(name, [&](const hdf5::File& file) { solved.write(file); });
           })
      .def("save", &Solved::save);

  const auto any = nb::arg().none();
  module.def("scan_from", scan_from)
      .def(
          "read_scan", [](const std::string& path) { return read_scan(Input{path}); }, released)
      .def("pick", pick_scan, nb::arg(), nb::arg(), any, any)
      .def("solve_scan", solve_scan, nb::arg(), nb::arg(), any, any)
      .def("solve_config", solve_config, nb::arg(), nb::arg(), any, any);
}

}  // namespace recon::python
