#include "recon/traveltime/distributed_inversion.hpp"

#include <algorithm>

#include "kernels/runtime/error.hpp"
#include "recon/rays/bundles.hpp"

namespace recon {
namespace {

constexpr std::array per_ray_values{&Measurements::delay, &Measurements::sigma,
                                    &Measurements::loss};

Measurements without_rays(const Measurements& whole) {
  return {.reference_speed = whole.reference_speed,
          .frequency = whole.frequency,
          .loss_scatter = whole.loss_scatter};
}

/// Gives each rank the emitters of a few neighbourhoods, with about as many rays as the others.
/// No bundle is split, so the weight comes out as in one process.
class Owners {
 public:
  Owners(const RaySet& rays, const Communicator& team)
      : cubes_(rays), of_cube_(rays.points.size()) {
    std::vector<Index> load(of_cube_.size());
    for (const RayEnds ray : rays.ends) ++load[cubes_.source(ray)];
    Index before = 0;
    std::vector<bool> employed(team.size());
    for (std::size_t cube = 0; cube < load.size(); before += load[cube++]) {
      if (load[cube] == 0) continue;
      of_cube_[cube] = int((before + load[cube] / 2) * team.size() / rays.size());
      employed[of_cube_[cube]] = true;
    }
    if (const auto count = std::ranges::count(employed, true); count < team.size()) {
      throw InputError("this scan's emitters keep only {} of the {} ranks busy; start fewer", count,
                       team.size());
    }
  }

  int operator()(RayEnds ray) const { return of_cube_[cubes_.source(ray)]; }

 private:
  Neighbourhoods cubes_;
  std::vector<int> of_cube_;
};

Measurements own_rays(const Measurements& whole, const Owners& owner, Communicator& team) {
  std::vector<std::int32_t> rows;
  for (std::int32_t row = 0; row < whole.rays.size(); ++row) {
    if (owner(whole.rays.ends[row]) == team.rank()) rows.push_back(row);
  }
  Measurements part = without_rays(whole);
  part.rays = part_of(whole.rays, rows);
  part.rays.team = &team;
  for (const auto values : per_ray_values) {
    if ((whole.*values).empty()) continue;
    (part.*values).reserve(rows.size());
    for (const std::int32_t row : rows) (part.*values).push_back((whole.*values)[row]);
  }
  return part;
}

/// From values rank by rank to the order of the rays.
std::vector<float> in_ray_order(const std::vector<float>& by_rank, const RaySet& rays,
                                const Owners& owner, int ranks) {
  std::vector<Index> next(ranks + 1);
  for (const RayEnds ray : rays.ends) ++next[owner(ray) + 1];
  for (int rank = 0; rank < ranks; ++rank) next[rank + 1] += next[rank];
  std::vector<float> values(rays.size());
  std::ranges::transform(rays.ends, values.begin(),
                         [&](RayEnds ray) { return by_rank[next[owner(ray)]++]; });
  return values;
}

Inversion invert_by_emitters(Measurements& whole, const Grid& grid, const Settings& settings,
                             const Observer& observer) {
  Communicator& team = *settings.team;
  const Owners owner(whole.rays, team);
  const Measurements part = own_rays(whole, owner, team);
  if (!team.is_root()) whole = {};
  Inversion result = invert(part, grid, settings, team.is_root() ? observer : Observer{});
  result.residual = in_ray_order(team.concatenate(result.residual), whole.rays, owner, team.size());
  return result;
}

Measurements own_slices(const Measurements& whole, const Communicator& team) {
  Measurements part = without_rays(whole);
  part.rays = whole.rays;
  // Rounding up gives the leader, whose account of the solve is kept, a slice in any case.
  const auto first_of = [&](int rank) { return ceil_div<Index>(whole.slices * rank, team.size()); };
  part.first_slice = first_of(team.rank());
  part.slices = first_of(team.rank() + 1) - part.first_slice;
  for (const auto values : per_ray_values) {
    const Index each = std::ssize(whole.*values) / whole.slices;
    const auto first = (whole.*values).begin() + part.first_slice * each;
    (part.*values).assign(first, first + part.slices * each);
  }
  return part;
}

std::vector<Convergence> concatenate(Communicator& team, const std::vector<Convergence>& own) {
  constexpr std::array histories{&Convergence::residual, &Convergence::objective,
                                 &Convergence::refracted_misfit};
  std::vector<double> numbers;
  for (const Convergence& slice : own) {
    numbers.insert(numbers.end(), {slice.weight, slice.penalty, slice.threshold,
                                   double(slice.settled), double(slice.failed_rays)});
    for (const auto history : histories) {
      numbers.push_back(double((slice.*history).size()));
      numbers.insert(numbers.end(), (slice.*history).begin(), (slice.*history).end());
    }
  }
  numbers = team.concatenate(numbers);
  std::vector<Convergence> all;
  for (auto at = numbers.begin(); at != numbers.end();) {
    all.push_back({at[0], at[1], at[2], at[3] != 0});
    all.back().failed_rays = Index(at[4]);
    at += 5;
    for (const auto history : histories) {
      const auto count = Index(*at++);
      (all.back().*history).assign(at, at + count);
      at += count;
    }
  }
  return all;
}

Inversion invert_by_slices(Measurements& whole, const Grid& grid, const Settings& settings,
                           const Observer& observer) {
  Communicator& team = *settings.team;
  const Measurements part = own_slices(whole, team);
  if (!team.is_root()) whole = {};
  Inversion result = part.slices > 0 ? invert(part, grid, settings, observer) : Inversion{};
  for (const auto values : {&Inversion::sound_speed, &Inversion::attenuation, &Inversion::coverage,
                            &Inversion::residual}) {
    result.*values = team.concatenate(result.*values);
  }
  result.convergence = concatenate(team, result.convergence);
  return result;
}

}  // namespace

Inversion invert_together(Measurements& measurements, const Grid& grid, const Settings& settings,
                          const Observer& observer) {
  if (settings.team->size() == 1) return invert(measurements, grid, settings, observer);
  return measurements.slices > 1 ? invert_by_slices(measurements, grid, settings, observer)
                                 : invert_by_emitters(measurements, grid, settings, observer);
}

std::string own_device(const Settings& settings) {
  const bool open = settings.device == "auto" || settings.device == "cuda";
  if (settings.team->size() == 1 || !open) return settings.device;
  const std::vector<Device> gpus = devices(Backend::cuda);
  return gpus.empty() ? settings.device
                      : to_string(gpus[settings.team->local_rank() % gpus.size()]);
}

}  // namespace recon
