#include "recon/waves/transducers.hpp"

#include "kernels/runtime/tasks.hpp"
#include "kernels/waves/element_taps.hpp"

namespace recon {

Sources::Sources(const Propagator& propagator, std::span<const Source> sources) {
  struct Entry {
    Index cell;
    int source;
    float weight;
  };
  const WaveGrid& grid = propagator.grid();
  std::vector<Entry> entries;
  std::vector<Box> boxes;
  for (int i = 0; const auto& [shot, element] : sources) {
    boxes.resize(std::max<std::size_t>(boxes.size(), shot + 1));
    for (const auto [cell, weight] : footprint(element, grid.cells)) {
      entries.push_back(
          {grid.lattice().index(shot, cell), i, weight * propagator.source_scale(cell)});
      boxes[shot].include(converted<double>(cell));
    }
    ++i;
  }
  for (const Box& box : boxes)
    origins_.push_back({converted<float>(box.middle()), float(norm(box.lengths()) / 2)});

  std::ranges::stable_sort(entries, {}, &Entry::cell);
  std::vector<Index> cells;
  std::vector<int> starts;
  std::vector<int> numbers;
  std::vector<float> weights;
  for (const Entry& entry : entries) {
    if (cells.empty() || cells.back() != entry.cell) {
      cells.push_back(entry.cell);
      starts.push_back(int(weights.size()));
    }
    numbers.push_back(entry.source);
    weights.push_back(entry.weight);
  }
  starts.push_back(int(weights.size()));
  cells_ = {propagator.device(), cells};
  starts_ = {propagator.device(), starts};
  sources_ = {propagator.device(), numbers};
  weights_ = {propagator.device(), weights};
}

void Sources::inject(const float* signals, Wavefield& field) const {
  for_each(cells_.device(), cells_.size(),
           waves::Inject{cells_.data(), starts_.data(), sources_.data(), weights_.data(), signals,
                         field.now.data()});
}

Receivers::Receivers(const Propagator& propagator, std::span<const Element> elements)
    : shot_stride_(propagator.grid().lattice().shot_stride()) {
  const WaveGrid& grid = propagator.grid();
  std::vector<std::vector<Tap>> footprints(elements.size());
  run_tasks(std::ssize(elements),
            [&](Index i) { footprints[i] = footprint(elements[i], grid.cells); });
  std::vector<int> starts{0};
  std::vector<Index> cells;
  std::vector<float> weights;
  for (const std::vector<Tap>& taps : footprints) {
    for (const auto [cell, weight] : taps) {
      cells.push_back(grid.lattice().index(0, cell));
      weights.push_back(weight * propagator.pressure_scale(cell));
    }
    starts.push_back(int(cells.size()));
  }
  cells.resize(cells.size() + thread_group::lanes);
  weights.resize(cells.size());
  starts_ = {propagator.device(), starts};
  cells_ = {propagator.device(), cells};
  weights_ = {propagator.device(), weights};
}

void Receivers::record(const Wavefield& field, float* samples) const {
  const int receivers = int(starts_.size()) - 1;
  thread_group::for_each_trace(starts_.device(), Index{field.shots} * receivers,
                               waves::Record{starts_.data(), cells_.data(), weights_.data(),
                                             receivers, field.now.data(), shot_stride_, samples},
                               /*grain=*/8);
}

}  // namespace recon
