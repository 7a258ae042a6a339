#include "recon/optimize/solver.hpp"

#include <algorithm>

#include "recon/optimize/method.hpp"

namespace recon {

extern const Method tv_method, lsqr_method, sart_method;
constexpr std::array methods{&tv_method, &lsqr_method, &sart_method};

std::vector<std::string> solver_names() {
  std::vector<std::string> names(methods.size());
  std::ranges::transform(methods, names.begin(), &Method::name);
  return names;
}

const Method& solver_method(std::string_view name) {
  const auto* const found = std::ranges::find(methods, name, &Method::name);
  if (found == methods.end()) throw InputError("there is no solver named '{}'", name);
  return **found;
}

Solution solve(std::string_view method, const LinearProblem& problem,
               const SolverOptions& options) {
  const Device device = problem.matrix.device();
  Array<float> image = options.start != nullptr
                           ? options.start->clone()
                           : Array<float>::zeros(device, problem.matrix.columns());
  for_each(device, image.size(), Confine{options.bounds, image.data()});
  const ProblemScales scales(problem);
  if (scales.rows == 0) return {std::move(image), {}};
  return solver_method(method).run(problem, scales, options, std::move(image));
}

}  // namespace recon
