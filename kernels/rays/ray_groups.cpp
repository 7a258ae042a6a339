#include "kernels/rays/ray_groups.hpp"

#include <array>

#include "kernels/runtime/launch.hpp"
#include "kernels/runtime/primitives.hpp"

namespace recon {
namespace {

class UngroupedProducts final : public Products {
 public:
  UngroupedProducts(std::unique_ptr<Products> by_group, RayGroups groups)
      : by_group_(std::move(by_group)), groups_(std::move(groups)) {}

  void forward(const float* x, float* y) override {
    Array<float> of_group(groups_.ends.device(), groups_.size());
    by_group_->forward(x, of_group.data());
    for_each(of_group.device(), groups_.rows.size(),
             CopyToRows{groups_.group_of_row.data(), of_group.data(), y});
  }

  void adjoint(const float* y, float* x) override {
    Array<float> of_group(groups_.ends.device(), groups_.size());
    for_each(of_group.device(), groups_.size(), SumGroups{{groups_, y}, of_group.data()});
    by_group_->adjoint(of_group.data(), x);
  }

 private:
  std::unique_ptr<Products> by_group_;
  RayGroups groups_;
};

}  // namespace

std::unique_ptr<Products> ungrouped(std::unique_ptr<Products> by_group, RayGroups groups) {
  return std::make_unique<UngroupedProducts>(std::move(by_group), std::move(groups));
}

RayGroups::RayGroups(const Array<RayEnds>& row_ends, const Array<std::int32_t>& ranks,
                     bool reciprocal)
    : rows(ranks.device(), row_ends.size()), group_of_row(ranks.device(), row_ends.size()) {
  const Device device = ranks.device();
  const Index row_count = row_ends.size();
  Array<std::uint64_t> keys(device, row_count);
  for_each(device, row_count,
           KeyRays{row_ends.data(), ranks.data(), reciprocal, keys.data(), rows.data()});
  sort_by_key(keys, rows, std::array<Index, 2>{0, row_count});

  auto group_of_sorted = Array<Index>::zeros(device, row_count + 1);
  for_each(device, row_count, MarkLastOfKey{keys.data(), row_count, group_of_sorted.data()});
  const Index count = counts_to_offsets(group_of_sorted);

  ends = Array<RayEnds>(device, count);
  first_row = Array<std::int32_t>::zeros(device, count + 1);
  for_each(device, row_count,
           GroupRows{row_ends.data(), ranks.data(), reciprocal, rows.data(), group_of_sorted.data(),
                     ends.data(), first_row.data(), group_of_row.data()});
}

}  // namespace recon
