#include "recon/optimize/distributed_operator.hpp"

namespace recon {
namespace {

class SharedOperator final : public LinearOperator {
 public:
  SharedOperator(std::unique_ptr<LinearOperator> own, Communicator& team)
      : LinearOperator(own->device(), own->rows(), own->columns()),
        own_(std::move(own)),
        team_(team) {}

 private:
  void forward(const float* x, float* y) override {
    auto result = Array<float>::borrow(device(), y, rows());
    own_->apply(Array<float>::borrow(device(), const_cast<float*>(x), columns()), result);
  }

  void adjoint(const float* y, float* x) override {
    auto result = Array<float>::borrow(device(), x, columns());
    own_->apply_adjoint(Array<float>::borrow(device(), const_cast<float*>(y), rows()), result);
    add_across_ranks(result, image_);
  }

  void add_other_shares(double* totals, int count) override {
    auto own = Array<double>::borrow(device(), totals, count);
    add_across_ranks(own, totals_);
  }

  /// By way of the host, since a distribution's MPI does not take a GPU's memory.
  template <class T>
  void add_across_ranks(Array<T>& values, std::vector<T>& host) {
    if (device().is_cpu()) return team_.sum(std::span(values.data(), values.size()));
    host.resize(values.size());
    values.download(host);
    team_.sum(host);
    values.upload(host);
  }

  std::unique_ptr<LinearOperator> own_;
  Communicator& team_;
  std::vector<float> image_;
  std::vector<double> totals_;
};

}  // namespace

std::unique_ptr<LinearOperator> shared(std::unique_ptr<LinearOperator> own, const RaySet& rays) {
  if (rays.team->size() == 1) return own;
  return std::make_unique<SharedOperator>(std::move(own), *rays.team);
}

}  // namespace recon
