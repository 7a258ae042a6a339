#pragma once

#include <memory>
#include <string>
#include <vector>

#include "kernels/geometry/grid.hpp"
#include "kernels/sparse/sparse.hpp"
#include "recon/geometry/ray_set.hpp"
#include "recon/optimize/linear_operator.hpp"
#include "recon/rays/ray_settings.hpp"

namespace recon {

std::vector<std::string> ray_model_names();
std::vector<std::string> storage_names();

/// A straight model's place in ray_model_names(); InputError for an unknown one.
int straight_model_index(std::string_view name);

/// Lengths in metres: a row for each ray, a column for each voxel, x fastest.
CsrMatrix trace_matrix(Device device, const RaySet& rays, const Grid& grid, std::string_view model);

/// The same, fetched to the host in the arrays that SciPy's csr_matrix takes.
struct HostMatrix {
  std::vector<float> data;
  std::vector<std::int32_t> indices;
  std::vector<Index> indptr;
};

HostMatrix system_matrix(Device device, const RaySet& rays, const Grid& grid,
                         std::string_view model);

std::unique_ptr<LinearOperator> product_operator(Device device, Index rows, Index columns,
                                                 std::unique_ptr<Products> products);

/// The system matrix of straight rays: stored if settings.storage is "matrix", otherwise on the
/// fly.
std::unique_ptr<LinearOperator> ray_operator(Device device, const RaySet& rays, const Grid& grid,
                                             const RaySettings& settings);

}  // namespace recon
