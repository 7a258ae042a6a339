#include "io/config/config.hpp"

#include <fmt/format.h>

#include "io/config/input_config.hpp"
#include "io/config/pick_config.hpp"
#include "io/outputs/result_formats.hpp"
#include "io/text/lower_case.hpp"
#include "recon/optimize/solver.hpp"
#include "recon/rays/ray_operator.hpp"

namespace recon {
namespace {

namespace fs = std::filesystem;

struct LimitKey {
  const char* name;
  std::optional<double> Limits::*limit;
  Quantity quantity;
};

constexpr LimitKey limit_keys[] = {
    {"max_rmse", &Limits::max_rmse, Quantity::speed},
    {"min_ssim", &Limits::min_ssim, Quantity::plain},
    {"max_bias", &Limits::max_bias, Quantity::speed},
    {"min_cnr", &Limits::min_cnr, Quantity::plain},
    {"max_attenuation_rmse", &Limits::max_attenuation_rmse, Quantity::attenuation},
};

/// A list of x, y and perhaps z, as long as the grid's other lists.
template <class T, class Read>
Vec3<T> read_axes(const Setting& list, GridSettings& grid, Vec3<T> values, const Read& read) {
  const std::vector<Setting> items = list.items();
  const int count = int(items.size());
  if (count != 2 && count != 3) list.refuse(fmt::format("expected 2 or 3 numbers, not {}", count));
  if (grid.dimensions != 0 && grid.dimensions != count) {
    list.refuse(
        fmt::format("has {} numbers, but another list of the grid has {}", count, grid.dimensions));
  }
  grid.dimensions = count;
  for (int axis = 0; axis < count; ++axis) values.at(axis) = read(items[axis]);
  return values;
}

GridSettings read_grid(const Setting& section) {
  section.allow({"spacing", "size", "center"});
  GridSettings grid;
  const auto step = [](const Setting& item) { return item.positive(Quantity::length); };
  if (const Setting spacing = section["spacing"]; spacing.is_fixed()) {
    const Point ones{1, 1, 1};
    grid.spacing = spacing.is_list() ? read_axes(spacing, grid, ones, step) : step(spacing) * ones;
  }
  if (const Setting size = section["size"]; size.is_fixed()) {
    grid.size = read_axes(size, grid, Extent{1, 1, 1}, [](auto& item) { return item.integer(1); });
  }
  if (const Setting center = section["center"]; center.is_fixed()) {
    grid.center =
        read_axes(center, grid, Point{}, [](auto& item) { return item.number(Quantity::length); });
  }
  return grid;
}

RaySettings read_rays(const Setting& section) {
  section.allow({"model", "storage", "frequency", "smoothing", "steps"});
  RaySettings rays;
  if (section["model"].is_fixed()) rays.model = section["model"].choice(ray_model_names());
  if (section["storage"]) rays.storage = section["storage"].choice(storage_names());
  if (section["frequency"].is_fixed())
    rays.frequency = section["frequency"].positive(Quantity::frequency);
  if (section["smoothing"].is_fixed())
    rays.smoothing = section["smoothing"].not_negative(Quantity::length);
  if (section["steps"].is_fixed()) rays.steps = section["steps"].integer(1);
  return rays;
}

std::array<double, 2> read_bounds(const Setting& list) {
  const std::vector<Setting> items = list.items();
  if (items.size() != 2)
    list.refuse("expected the lowest and the highest speed, such as [1350, 1700]");
  const std::array bounds{items[0].positive(Quantity::speed), items[1].positive(Quantity::speed)};
  if (bounds[0] >= bounds[1]) list.refuse("the lower speed must come first");
  return bounds;
}

SolverSettings read_solver(const Setting& section) {
  section.allow({"method", "iterations", "weight", "bounds"});
  SolverSettings solver;
  if (section["method"].is_fixed()) solver.method = section["method"].choice(solver_names());
  if (section["iterations"].is_fixed()) solver.iterations = section["iterations"].integer(1);
  if (section["weight"].is_fixed()) solver.weight = section["weight"].not_negative();
  if (section["bounds"].is_fixed()) solver.bounds = read_bounds(section["bounds"]);
  return solver;
}

std::vector<fs::path> read_outputs(const Setting& setting, Outputs wanted) {
  if (!setting && wanted == Outputs::results_or_none) return {};
  if (wanted == Outputs::one_hdf5) return {read_hdf5_output(setting)};
  std::vector<fs::path> paths;
  for (const Setting& item : setting.is_list() ? setting.items() : std::vector{setting}) {
    paths.push_back(item.path());
    if (const std::string obstacle = obstacle_to_writing(paths.back()); !obstacle.empty())
      item.refuse(obstacle);
  }
  if (paths.empty()) setting.refuse("missing; give it a value");
  return paths;
}

/// Empty when there is no such key.
fs::path read_path_of_kind(const Setting& setting, const char* ending) {
  if (!setting) return {};
  if (!lower_case(setting.text()).ends_with(ending))
    setting.refuse(fmt::format("end its name in {}", ending));
  return setting.path();
}

template <class T>
std::string list_of(Vec3<T> values, int dimensions) {
  const std::array all{values.x, values.y, values.z};
  return fmt::format("[{}]", fmt::join(all.begin(), all.begin() + dimensions, ", "));
}

template <class T>
std::string or_auto(const std::optional<T>& value) {
  return value ? fmt::format("{}", *value) : "auto";
}

}  // namespace

fs::path read_hdf5_output(const Setting& setting) {
  if (result_format(setting.path()) != &hdf5_result)
    setting.refuse("this command writes HDF5; end the name in .h5");
  return setting.path();
}

Limits read_limits(const Setting& root) {
  for (const char* key : {"array", "phantom"}) {
    if (root[key] && !root["input"]) root[key].refuse("this config is for `recon simulate`");
  }
  root.allow({"input", "output", "figure", "report", "device", "memory_limit", "picking", "grid",
              "rays", "solver", "validate"});
  const Setting section = root["validate"];
  std::vector<std::string> names;
  for (const LimitKey& key : limit_keys) names.emplace_back(key.name);
  section.allow(names);
  Limits limits;
  for (const LimitKey& key : limit_keys) {
    if (section[key.name]) limits.*key.limit = section[key.name].not_negative(key.quantity);
  }
  return limits;
}

void read_resources(const Setting& root, Settings& settings) {
  if (root["device"]) settings.device = root["device"].text();
  if (const Setting limit = root["memory_limit"]; limit.is_fixed()) {
    if (limit.positive(Quantity::bytes) < 1000)
      limit.refuse("a bare number is in bytes, so write the unit, as in `4 GB`");
    settings.memory_limit = std::size_t(std::min(1e18, limit.positive(Quantity::bytes)));
  }
}

Settings read_settings(const Setting& root) {
  Settings settings;
  read_resources(root, settings);
  settings.picking = read_picking(root["picking"]);
  settings.grid = read_grid(root["grid"]);
  settings.rays = read_rays(root["rays"]);
  settings.solver = read_solver(root["solver"]);
  return settings;
}

Config read_config(const Setting& root, Outputs wanted) {
  Config config{.file = root.file(), .limits = read_limits(root)};
  config.input = read_input(root["input"]);
  config.outputs = read_outputs(root["output"], wanted);
  config.figure = read_path_of_kind(root["figure"], ".png");
  config.report = read_path_of_kind(root["report"], ".html");
  config.settings = read_settings(root);
  return config;
}

std::string resolved_config(const Config& config, const Inversion& inversion) {
  std::vector<std::string> outputs;
  outputs.reserve(config.outputs.size());
  for (const fs::path& path : config.outputs) outputs.push_back(yaml_string(path));
  const Settings& settings = config.settings;
  const SolverSettings& solver = settings.solver;
  const Grid& grid = inversion.grid;
  std::string text = fmt::format("input: {}\n", input_config(config.input));
  if (outputs.size() == 1) text += fmt::format("output: {}\n", outputs[0]);
  if (outputs.size() > 1) text += fmt::format("output: [{}]\n", fmt::join(outputs, ", "));
  if (!config.figure.empty()) text += fmt::format("figure: {}\n", yaml_string(config.figure));
  if (!config.report.empty()) text += fmt::format("report: {}\n", yaml_string(config.report));
  text += fmt::format("device: {}\nmemory_limit: {}\n", to_string(inversion.device),
                      or_auto(settings.memory_limit));
  text += fmt::format("grid:\n  spacing: {}\n  size: {}\n  center: {}\n",
                      list_of(grid.spacing, grid.dimensions), list_of(grid.size, grid.dimensions),
                      list_of(grid.center, grid.dimensions));
  text +=
      fmt::format("rays:\n  model: {}\n  storage: {}\n", settings.rays.model, inversion.storage);
  if (const RaySettings& rays = settings.rays; rays.refracts()) {
    text += fmt::format("  frequency: {}\n  smoothing: {}\n  steps: {}\n", or_auto(rays.frequency),
                        or_auto(rays.smoothing), or_auto(rays.steps));
  }
  text +=
      fmt::format("solver:\n  method: {}\n  iterations: {}\n  weight: {}\n  bounds: {}\n",
                  solver.method, or_auto(solver.iterations), or_auto(solver.weight),
                  solver.bounds ? fmt::format("[{}]", fmt::join(*solver.bounds, ", ")) : "auto");
  text += picking_config(settings.picking);
  if (config.limits.any()) text += "validate:\n";
  for (const LimitKey& key : limit_keys) {
    if (const auto limit = config.limits.*key.limit)
      text += fmt::format("  {}: {}\n", key.name, *limit);
  }
  return text;
}

}  // namespace recon
