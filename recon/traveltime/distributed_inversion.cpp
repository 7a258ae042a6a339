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
  Owners(const RaySet& rays, const Communicator& communicator)
      : cubes_(rays), of_cube_(rays.points.size()) {
    std::vector<Index> load(of_cube_.size());
    for (const RayEnds ray : rays.ends) ++load[cubes_.source(ray)];
    Index before = 0;
    std::vector<bool> employed(communicator.size());
    for (std::size_t cube = 0; cube < load.size(); before += load[cube++]) {
      if (load[cube] == 0) continue;
      of_cube_[cube] = int((before + load[cube] / 2) * communicator.size() / rays.size());
      employed[of_cube_[cube]] = true;
    }
    if (const auto count = std::ranges::count(employed, true); count < communicator.size()) {
      throw InputError("this scan's emitters keep only {} of the {} ranks busy; start fewer", count,
                       communicator.size());
    }
  }

  int operator()(RayEnds ray) const { return of_cube_[cubes_.source(ray)]; }

 private:
  Neighbourhoods cubes_;
  std::vector<int> of_cube_;
};

Measurements own_rays(const Measurements& whole, const Owners& owner, Communicator& communicator) {
  std::vector<std::int32_t> rows;
  for (std::int32_t row = 0; row < whole.rays.size(); ++row) {
    if (owner(whole.rays.ends[row]) == communicator.rank()) rows.push_back(row);
  }
  Measurements part = without_rays(whole);
  part.rays = part_of(whole.rays, rows);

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

Inversion invert_by_emitters(Measurements& whole, const Grid& grid,
                             const TravelTimeSettings& settings, const Context& context) {
  Communicator& communicator = *context.communicator;
  const Owners owner(whole.rays, communicator);
  const Measurements part = own_rays(whole, owner, communicator);
  if (!communicator.is_root()) whole = {};
  Inversion result = invert(part, grid, settings, context.reporting_once());
  result.residual = in_ray_order(communicator.concatenate(result.residual), whole.rays, owner,
                                 communicator.size());
  return result;
}

Measurements own_slices(const Measurements& whole, const Communicator& communicator) {
  Measurements part = without_rays(whole);
  part.rays = whole.rays;
  // Rounding up gives the root rank, whose account of the solve is kept, a slice in any case.
  const auto first_of = [&](int rank) {
    return ceil_div<Index>(whole.slices * rank, communicator.size());
  };
  part.first_slice = first_of(communicator.rank());
  part.slices = first_of(communicator.rank() + 1) - part.first_slice;
  for (const auto values : per_ray_values) {
    const Index each = std::ssize(whole.*values) / whole.slices;
    const auto first = (whole.*values).begin() + part.first_slice * each;
    (part.*values).assign(first, first + part.slices * each);
  }
  return part;
}

std::vector<SliceHistory> concatenate(Communicator& communicator, std::vector<SliceHistory> own) {
  const auto lists_of = [](SliceHistory& slice) {
    return std::array{&slice.convergence.residual, &slice.convergence.objective,
                      &slice.refracted_misfit};
  };
  std::vector<double> numbers;
  for (SliceHistory& slice : own) {
    const Convergence& end = slice.convergence;
    numbers.insert(numbers.end(), {end.weight, end.penalty, end.threshold, double(end.converged),
                                   double(slice.failed_rays)});
    for (const std::vector<double>* list : lists_of(slice)) {
      numbers.push_back(double(list->size()));
      numbers.insert(numbers.end(), list->begin(), list->end());
    }
  }
  numbers = communicator.concatenate(numbers);
  std::vector<SliceHistory> all;
  for (auto at = numbers.begin(); at != numbers.end();) {
    all.push_back({{at[0], at[1], at[2], at[3] != 0}, {}, Index(at[4])});
    at += 5;
    for (std::vector<double>* list : lists_of(all.back())) {
      const auto count = Index(*at++);
      list->assign(at, at + count);
      at += count;
    }
  }
  return all;
}

Inversion invert_by_slices(Measurements& whole, const Grid& grid,
                           const TravelTimeSettings& settings, const Context& context) {
  Communicator& communicator = *context.communicator;
  const Measurements part = own_slices(whole, communicator);
  if (!communicator.is_root()) whole = {};
  Inversion result = part.slices > 0 ? invert(part, grid, settings, context.alone()) : Inversion{};
  for (const auto values : {&Inversion::sound_speed, &Inversion::attenuation, &Inversion::coverage,
                            &Inversion::residual}) {
    result.*values = communicator.concatenate(result.*values);
  }
  result.slices = concatenate(communicator, std::move(result.slices));
  return result;
}

}  // namespace

Inversion invert_travel_times(Measurements& measurements, const Grid& grid,
                              const TravelTimeSettings& settings, const Context& context) {
  const int ranks = context.communicator->size();
  if (ranks == 1) return invert(measurements, grid, settings, context);
  Inversion result = measurements.slices > 1
                         ? invert_by_slices(measurements, grid, settings, context)
                         : invert_by_emitters(measurements, grid, settings, context);
  result.ranks = ranks;
  return result;
}

}  // namespace recon
