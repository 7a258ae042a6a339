#pragma once

#include "kernels/array.hpp"
#include "kernels/rays/ray_ends.hpp"

namespace recon {

/// Rows grouped by the ranks of their two ends, in the order of those ranks.
struct RayGroups {
  Array<RayEnds> ends;            ///< of one row of each group
  Array<std::int32_t> first_row;  ///< into `rows`; one more than there are groups
  Array<std::int32_t> rows;       ///< group by group
  Array<std::int32_t> group_of_row;

  /// With `reciprocal`, a ray and its reverse fall in one group.
  RayGroups(const Array<RayEnds>& row_ends, const Array<std::int32_t>& ranks, bool reciprocal);

  [[nodiscard]] Index size() const { return ends.size(); }
};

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

struct KeyRays {
  const RayEnds* ends;
  const std::int32_t* ranks;
  bool reciprocal;
  std::uint64_t* keys;
  std::int32_t* rows;

  RECON_KERNEL void operator()(Index row) const {
    const std::uint64_t from = ranks[ends[row].from];
    const std::uint64_t to = ranks[ends[row].to];
    keys[row] = reciprocal && to < from ? to << 32 | from : from << 32 | to;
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
