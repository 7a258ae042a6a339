#include "io/files/result_file.hpp"

#include "io/files/map_datasets.hpp"
#include "io/files/pair_datasets.hpp"
#include "io/files/pick_datasets.hpp"
#include "io/inputs/input_formats.hpp"
#include "io/job/version.hpp"
#include "io/outputs/file_kinds.hpp"

namespace recon {
namespace {

/// In the scan's own shape and order, one slice at a time.
void write_residual(const hdf5::File& file, const Result& result) {
  const Layout& layout = result.problem.layout;
  const std::vector<Index>& origin = result.problem.measurements.origin;
  const hdf5::Shape shape = layout.geometry().shape();
  const auto dataset = file.create_dataset("/fit/residual", hdf5::number_type<float>, shape);
  dataset.set_attribute("units", "s");
  std::vector<float> slots = large_vector<float>(layout.slots(), NAN);
  for (Index slice = 0; slice < layout.slices(); ++slice) {
    const float* const residual = &result.inversion.residual[slice * origin.size()];
#pragma omp parallel for if (origin.size() > 65536)
    for (std::size_t ray = 0; ray < origin.size(); ++ray) slots[origin[ray]] = residual[ray];
    hdf5::Slab slab{hdf5::Shape(shape.size()), shape};
    slab.start[0] = layout.scan_slice(slice);
    slab.count[0] /= layout.slices();
    dataset.write(std::span(slots), slab);
  }
}

/// A stack has a row for each slice, padded with NaN.
void write_history(const hdf5::File& file, const Result& result) {
  const std::vector<SliceHistory>& slices = result.inversion.slices;
  hdf5::Shape stack;
  if (!result.problem.layout.geometry().slice_z.empty()) stack.push_back(std::ssize(slices));
  const auto write_rows = [&](const char* name, const auto& history) {
    std::size_t longest = 0;
    for (const SliceHistory& slice : slices) longest = std::max(longest, history(slice).size());
    std::vector<double> rows(slices.size() * longest, NAN);
    for (std::size_t i = 0; i < slices.size(); ++i) {
      std::ranges::copy(history(slices[i]), rows.data() + i * longest);
    }
    hdf5::Shape shape = stack;
    shape.push_back(Index(longest));
    return file.write(name, rows, shape);
  };
  write_rows("/convergence/residual", [](const SliceHistory& slice) {
    return slice.convergence.residual;
  }).set_attribute("units", "s");
  write_rows("/convergence/objective",
             [](const SliceHistory& slice) { return slice.convergence.objective; });
  std::vector<double> weights(slices.size());
  std::ranges::transform(slices, weights.begin(),
                         [](const SliceHistory& slice) { return slice.convergence.weight; });
  file.write("/convergence/weight", weights, stack);
  if (slices.front().refracted_misfit.empty()) return;
  write_rows("/convergence/refracted_misfit", std::mem_fn(&SliceHistory::refracted_misfit))
      .set_attribute("units", "s");
  std::vector<Index> failed(slices.size());
  std::ranges::transform(slices, failed.begin(), &SliceHistory::failed_rays);
  file.write("/fit/failed_rays", failed, stack);
}

void write_metrics(const hdf5::File& file, const MapMetrics& metrics) {
  const std::string group = "/metrics/" + metrics.name + "/";
  file.write(group + "rmse", std::array{metrics.rmse}, {});
  file.write(group + "ssim", std::array{metrics.ssim}, {});
  file.write(group + "unreached", std::array{metrics.unreached}, {});
  const auto write_column = [&]<class Member>(const char* name, Member member) {
    std::vector<std::decay_t<std::invoke_result_t<Member, RegionMetrics>>> column(
        metrics.regions.size());
    std::ranges::transform(metrics.regions, column.begin(), member);
    file.write(group + name, column, {std::ssize(column)});
  };
  write_column("label", &RegionMetrics::label);
  write_column("truth", &RegionMetrics::truth);
  write_column("bias", &RegionMetrics::bias);
  write_column("deviation", &RegionMetrics::deviation);
  write_column("cnr", &RegionMetrics::cnr);
  write_column("neighbour", &RegionMetrics::neighbour);
}

void write_fit(const hdf5::File& file, const Result& result) {
  const hdf5::Object fit = file.create_group("/fit");
  fit.set_attribute("rms_residual", result.misfit.rms);
  fit.set_attribute("median_residual", result.misfit.median);
  if (!std::isnan(result.misfit.chi_squared))
    fit.set_attribute("chi_squared", result.misfit.chi_squared);
  write_residual(file, result);
  const DeadElements& dead = result.problem.findings.dead;
  file.write("/fit/dead_emitters", dead.emitters, {std::ssize(dead.emitters)});
  file.write("/fit/dead_receivers", dead.receivers, {std::ssize(dead.receivers)});
}

}  // namespace

void write_result(const OutputFile& output, const Result& result, const std::string& config) {
  output.of_kind(result_kind).write_hdf5([&](const hdf5::File& file) {
    write_result(file, result, config);
  });
}

void write_result(const hdf5::File& file, const Result& result, const std::string& config) {
  const Device device = result.inversion.device;
  file.set_attribute("format_version", format_version);
  file.set_attribute("device", fmt::format("{} ({})", to_string(device), describe(device)));
  file.set_attribute("config", config);
  file.set_attribute("reference_sound_speed", result.maps.fields.at(0).outside);
  const MapWriter maps(file, "/", result.maps.axes);
  maps.write(result.maps);
  maps.write("coverage", result.inversion.coverage, "m");
  write_fit(file, result);
  write_history(file, result);
  write_pick_report(file, result.problem.picks, result.problem.calibration,
                    result.problem.layout.geometry());
  for (const MapMetrics& metrics : result.metrics.value_or(Metrics{})) write_metrics(file, metrics);
}

Maps read_result_maps(const std::filesystem::path& path) {
  const hdf5::File file = hdf5::File::open(path);
  require_known_version(file);
  const auto arrays = arrays_in(file);
  Parts parts;
  parts.name = path.string();
  for (const char* name : {"x", "y", "z", "sound_speed", "attenuation"}) {
    if (SharedArray array = arrays->find(name))
      parts.set(name, {.array = std::move(array), .native = true});
  }
  Maps maps = read_maps(parts, "");
  for (int axis = 0; const std::vector<double>& centres : maps.axes.centres) {
    if (std::ranges::adjacent_find(centres, std::greater_equal{}) != centres.end()) {
      throw InputError("{}: /{} must ascend; flip it and the maps", file.where(), "xyz"[axis]);
    }
    ++axis;
  }
  Field& speed = maps.fields[0];
  speed.outside = file.number_attribute("reference_sound_speed").value_or(speed.values[0]);
  return maps;
}

void write_matrix(const OutputFile& output, const ScanMatrix& matrix) {
  output.of_kind(matrix_kind).write_hdf5([&](const hdf5::File& file) {
    const HostMatrix& csr = matrix.csr;
    const Index rows = std::ssize(matrix.pairs);
    file.set_attribute("format_version", format_version);
    const MapWriter axes(file, "/", matrix.axes);
    file.write("/matrix/data", csr.data, {std::ssize(csr.data)}).set_attribute("units", "m");
    file.write("/matrix/indices", csr.indices, {std::ssize(csr.indices)});
    file.write("/matrix/indptr", csr.indptr, {rows + 1});
    file.write("/matrix/shape", std::array{rows, volume(matrix.axes.size())}, {2});
    write_pairs(file, "/matrix/pairs", matrix.pairs);
    file.write("/matrix/measurement", matrix.measurement, {rows});
  });
}

}  // namespace recon
