#include "recon/solvers/solver.hpp"

#include <algorithm>

#include "recon/solvers/methods.hpp"

namespace recon {
namespace {

struct Method {
  std::string_view name;
  decltype(&solve_tv) run;
};

constexpr std::array<Method, 3> methods{
    {{"tv", solve_tv}, {"lsqr", solve_lsqr}, {"sart", solve_sart}}};

}  // namespace

std::vector<std::string> solver_names() {
  std::vector<std::string> names(methods.size());
  std::ranges::transform(methods, names.begin(), &Method::name);
  return names;
}

Solution solve(std::string_view method, const LinearProblem& problem,
               const SolverOptions& options) {
  const auto* const found = std::ranges::find(methods, method, &Method::name);
  if (found == methods.end()) throw InputError("there is no solver named '{}'", method);

  const Device device = problem.matrix.device();
  Array<float> image = options.start != nullptr
                           ? options.start->clone()
                           : Array<float>::zeros(device, problem.matrix.columns());
  for_each(device, image.size(), Confine{options.bounds, image.data()});
  const Survey survey(problem);
  if (survey.rows == 0) return {std::move(image), {}};
  return found->run(problem, survey, options, std::move(image));
}

}  // namespace recon
