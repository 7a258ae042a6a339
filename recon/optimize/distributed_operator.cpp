#include "recon/optimize/distributed_operator.hpp"

namespace recon {
namespace {

class DistributedOperator final : public LinearOperator {
 public:
  DistributedOperator(std::unique_ptr<LinearOperator> own, Communicator& communicator)
      : LinearOperator(own->device(), own->rows(), own->columns()),
        own_(std::move(own)),
        communicator_(communicator) {}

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
    if (device().is_cpu()) return communicator_.sum(std::span(values.data(), values.size()));
    host.resize(values.size());
    values.download(host);
    communicator_.sum(host);
    values.upload(host);
  }

  std::unique_ptr<LinearOperator> own_;
  Communicator& communicator_;
  std::vector<float> image_;
  std::vector<double> totals_;
};

}  // namespace

std::unique_ptr<LinearOperator> distributed(std::unique_ptr<LinearOperator> own,
                                            Communicator& communicator) {
  if (communicator.size() == 1) return own;
  return std::make_unique<DistributedOperator>(std::move(own), communicator);
}

}  // namespace recon
