#pragma once

#include "kernels/runtime/array.hpp"
#include "kernels/runtime/reduce.hpp"

namespace recon {

/// A real matrix on one device, known only by its products.
class LinearOperator {
 public:
  virtual ~LinearOperator() = default;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }

  /// y = A·x.
  void apply(const Array<float>& x, Array<float>& y) {
    require_shapes(x, y);
    forward(x.data(), y.data());
  }

  /// x = Aᵀ·y.
  void apply_adjoint(const Array<float>& y, Array<float>& x) {
    require_shapes(x, y);
    adjoint(y.data(), x.data());
  }

  /// Adds up body(i) over `count` rows, or groups of rows, into `totals` on the device. Every
  /// reduction over rows goes through here, so that an operator may hold only a share of them.
  template <class Body>
  void sum_over_rows(Index count, const Body& body, double* totals) {
    reduce(device_, count, body, totals);
    add_other_shares(totals, term_count<Body>);
  }

  /// The same, fetched to the host. Summing an image this way gives every rank the same number, so
  /// that all stop together on any hardware.
  template <class Body>
  std::vector<double> fetch_sum(Index count, const Body& body) {
    Array<double> totals(device_, term_count<Body>);
    sum_over_rows(count, body, totals.data());
    return totals.to_host();
  }

  template <class Body>
  std::vector<double> fetch_sum_over_rows(const Body& body) {
    return fetch_sum(rows_, body);
  }

 protected:
  LinearOperator(Device device, Index rows, Index columns)
      : device_(device), rows_(rows), columns_(columns) {}

 private:
  virtual void forward(const float* x, float* y) = 0;
  virtual void adjoint(const float* y, float* x) = 0;
  virtual void add_other_shares(double* /*totals*/, int /*count*/) {}

  void require_shapes(const Array<float>& x, const Array<float>& y) const {
    if (x.size() != columns_ || y.size() != rows_ || x.device() != device_ ||
        y.device() != device_) {
      throw InputError("a {} × {} operator on {} cannot map {} values on {} to {} on {}", rows_,
                       columns_, to_string(device_), x.size(), to_string(x.device()), y.size(),
                       to_string(y.device()));
    }
  }

  Device device_;
  Index rows_;
  Index columns_;
};

}  // namespace recon
