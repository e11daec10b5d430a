#include "server/optim/damped_solver.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/geqrf.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/ormqr.h>

#include <cmath>
#include <utility>

#include "server/optim/blas.h"
#include "server/optim/vectors.h"

namespace pinnion::optim {
namespace {

// Large buffers are kept, since fresh pages cost as much as a tenth of a step.
void Reserve(at::Tensor& buffer, int64_t rows, int64_t columns, const at::Tensor& like) {
  if (buffer.defined() && buffer.size(0) == rows && buffer.size(1) == columns) return;
  buffer = at::Tensor();
  buffer = at::empty({rows, columns}, like.options());
}

}  // namespace

double DampedSolver::CholeskyFloor(at::ScalarType type) { return Epsilon(type) / 4; }
double DampedSolver::Floor(at::ScalarType type) { return std::pow(Epsilon(type), 2) / 100; }

void DampedSolver::Reset(const Linearization& linear) {
  linear_ = linear;
  dual_ = !linear.blocks && linear.jacobian.size(1) < linear.jacobian.size(0);
  has_gram_ = false;
}

at::Tensor DampedSolver::Image(const at::Tensor& d) const {
  if (!linear_.blocks) return linear_.jacobian.t().mv(d);
  at::Tensor image = d.new_empty(linear_.residuals.sizes());
  linear_.blocks([&](const at::Tensor& block, const at::Tensor& rows) {
    image.index_copy_(0, rows, block.t().mv(d));
  });
  return image;
}

at::Tensor DampedSolver::Pull(const at::Tensor& b) const {
  if (!linear_.blocks) return linear_.jacobian.mv(b);
  at::Tensor sum;
  linear_.blocks([&](const at::Tensor& block, const at::Tensor& rows) {
    const at::Tensor part = block.mv(b.index_select(0, rows));
    sum = sum.defined() ? sum + part : part;
  });
  return sum;
}

void DampedSolver::FormGram() {
  const auto add = [&](const at::Tensor& block, const at::Tensor& /*rows*/) {
    if (!std::exchange(has_gram_, true)) {
      Reserve(gram_, block.size(0), block.size(0), block);
      gram_.zero_();
    }
    AddGram(block, gram_);
  };
  linear_.blocks ? linear_.blocks(add) : add(Wide(), {});
}

void DampedSolver::FactorByQr(double shift) {
  const at::Tensor wide = Wide();
  const int64_t size = wide.size(0);
  const int64_t extra = shift > 0 ? size : 0;
  upper_ = reflectors_ = at::Tensor();
  Reserve(work_, size, wide.size(1) + extra, wide);
  work_.narrow(1, 0, wide.size(1)).copy_(wide);
  work_.narrow(1, wide.size(1), extra).zero_().diagonal().fill_(shift);
  reflectors_ = work_.t();
  tau_ = at::empty({size}, wide.options());
  at::geqrf_out(reflectors_, tau_, reflectors_);
  upper_ = reflectors_.narrow(0, 0, size);
}

at::Tensor DampedSolver::FactorByCholesky(double damping) {
  if (!has_gram_) FormGram();
  upper_ = reflectors_ = at::Tensor();
  Reserve(work_, gram_.size(0), gram_.size(0), gram_);
  work_.copy_(gram_).diagonal().add_(gram_.trace(), damping);
  upper_ = work_;
  at::Tensor lower = work_.t();
  at::Tensor status = at::empty({}, gram_.options().dtype(at::kInt));
  at::linalg_cholesky_ex_out(lower, status, lower);
  return status;
}

at::Tensor DampedSolver::StartFactor(double damping) {
  // LAPACK can report success with a factor that is not finite.
  const auto log_determinant = [&] { return upper_.diagonal().abs().log_().sum(at::kDouble); };
  if (linear_.blocks || damping >= CholeskyFloor(linear_.jacobian.scalar_type())) {
    const at::Tensor status = FactorByCholesky(damping);
    return log_determinant().masked_fill_(status != 0, NAN);
  }
  const at::Tensor flat = linear_.jacobian.view(-1);
  const double shift = std::sqrt(damping * flat.dot(flat).item<double>());
  // Damping at the level of rounding matters only if J is singular, and can double the work.
  const bool plain = damping <= 1e4 * Floor(flat.scalar_type());
  if (plain) FactorByQr(0);
  if (!plain || !(upper_.diagonal().abs().min().item<double>() > 10 * shift)) FactorByQr(shift);
  return log_determinant();
}

bool DampedSolver::Factor(double damping) {
  return std::isfinite(StartFactor(damping).item<double>());
}

at::Tensor DampedSolver::SolveGram(const at::Tensor& v) const {
  return SolveTriangle(upper_, SolveTriangle(upper_, v, /*transposed=*/true), /*transposed=*/false);
}

at::Tensor DampedSolver::Invert(const at::Tensor& g) const {
  return dual_ ? g.add(Solve(Image(g))) : SolveGram(g);  // Woodbury's identity.
}

at::Tensor DampedSolver::Solve(const at::Tensor& b, const at::Tensor& pulled) const {
  if (dual_) return Pull(SolveGram(b)).neg_();
  if (!reflectors_.defined()) return SolveGram(pulled.defined() ? pulled : Pull(b)).neg_();
  const at::Tensor padded =
      at::constant_pad_nd(b, {0, reflectors_.size(0) - b.size(0)}).unsqueeze(1);
  const at::Tensor rotated = at::ormqr(reflectors_, tau_, padded, true, /*transpose=*/true);
  return SolveTriangle(upper_, rotated.squeeze(1).narrow(0, 0, upper_.size(0)), false).neg_();
}

}  // namespace pinnion::optim
