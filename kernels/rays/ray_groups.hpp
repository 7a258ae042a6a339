#pragma once

#include "kernels/rays/ray_ends.hpp"
#include "kernels/sparse/sparse.hpp"

namespace recon {

/// Rows grouped by the ranks of their two ends, along a Z-order curve through the pairs of ranks.
struct RayGroups {
  Array<RayEnds> ends;            ///< of one row of each group
  Array<std::int32_t> first_row;  ///< into `rows`; one more than there are groups
  Array<std::int32_t> rows;       ///< group by group
  Array<std::int32_t> group_of_row;

  /// With `reciprocal`, a ray and its reverse fall in one group.
  RayGroups(const Array<RayEnds>& row_ends, const Array<std::int32_t>& ranks, bool reciprocal);

  [[nodiscard]] Index size() const { return ends.size(); }
};

/// Expands products that have one row for each group to products that have every row.
std::unique_ptr<Products> ungrouped(std::unique_ptr<Products> by_group, RayGroups groups);

/// Adds up a value of each row within each group.
struct GroupSum {
  const std::int32_t* first_row;
  const std::int32_t* rows;
  const float* values;

  GroupSum(const RayGroups& groups, const float* row_values)
      : first_row(groups.first_row.data()), rows(groups.rows.data()), values(row_values) {}

  RECON_KERNEL float operator()(Index group) const {
    float total = 0;
    for (int i = first_row[group]; i < first_row[group + 1]; ++i) total += values[rows[i]];
    return total;
  }
};

struct SumGroups {
  GroupSum sum;
  float* sums;

  RECON_KERNEL void operator()(Index group) const { sums[group] = sum(group); }
};

struct CopyToRows {
  const std::int32_t* group_of_row;
  const float* of_group;
  float* of_row;

  RECON_KERNEL void operator()(Index row) const { of_row[row] = of_group[group_of_row[row]]; }
};

/// Spreads 32 bits over the even positions of 64, for a Morton (Z-order) key.
RECON_KERNEL std::uint64_t spaced(std::uint64_t bits) {
  bits = (bits | bits << 16) & 0x0000FFFF0000FFFF;
  bits = (bits | bits << 8) & 0x00FF00FF00FF00FF;
  bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F;
  bits = (bits | bits << 2) & 0x3333333333333333;
  return (bits | bits << 1) & 0x5555555555555555;
}

struct KeyRays {
  const RayEnds* ends;
  const std::int32_t* ranks;
  bool reciprocal;
  std::uint64_t* keys;
  std::int32_t* rows;

  RECON_KERNEL void operator()(Index row) const {
    const std::uint64_t from = ranks[ends[row].from];
    const std::uint64_t to = ranks[ends[row].to];
    const bool reverse = reciprocal && to < from;
    keys[row] = spaced(reverse ? to : from) << 1 | spaced(reverse ? from : to);
    rows[row] = std::int32_t(row);
  }
};

struct MarkLastOfKey {
  const std::uint64_t* keys;
  Index count;
  Index* marks;

  RECON_KERNEL void operator()(Index i) const {
    marks[i] = i + 1 == count || keys[i] != keys[i + 1];
  }
};

struct GroupRows {
  const RayEnds* ends;
  const std::int32_t* ranks;
  bool reciprocal;
  const std::int32_t* rows;
  const Index* group_of_sorted;
  RayEnds* group_ends;
  std::int32_t* first_row;
  std::int32_t* group_of_row;

  RECON_KERNEL void operator()(Index i) const {
    const Index group = group_of_sorted[i];
    group_of_row[rows[i]] = std::int32_t(group);
    if (group_of_sorted[i + 1] == group) return;
    const RayEnds own = ends[rows[i]];
    const bool reverse = reciprocal && ranks[own.to] < ranks[own.from];
    group_ends[group] = reverse ? RayEnds{own.to, own.from} : own;
    first_row[group + 1] = std::int32_t(i + 1);
  }
};

}  // namespace recon
