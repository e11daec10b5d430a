#include "server/optim/damped_solver.h"

#include <ATen/TensorOperators.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/geqrf.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/ormqr.h>

#include <cmath>

#include "server/optim/gram.h"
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

void DampedSolver::Reset(const at::Tensor& jacobian) {
  jacobian_ = jacobian;
  has_gram_ = false;
}

bool DampedSolver::Factor(double damping) {
  const int64_t weights = jacobian_.size(0);
  const int64_t rows = jacobian_.size(1);
  dual_ = rows < weights;
  const at::Tensor wide = dual_ ? jacobian_.t() : jacobian_;
  const int64_t size = wide.size(0);
  uses_qr_ = damping < CholeskyFloor(jacobian_.scalar_type());

  if (uses_qr_) {
    const at::Tensor flat = jacobian_.view(-1);
    const double shift = std::sqrt(damping * flat.dot(flat).item<double>());
    Reserve(work_, size, rows + weights, jacobian_);
    work_.narrow(1, 0, wide.size(1)).copy_(wide);
    work_.narrow(1, wide.size(1), size).zero_().diagonal().fill_(shift);
    reflectors_ = work_.t();
    tau_ = at::empty({size}, jacobian_.options());
    at::geqrf_out(reflectors_, tau_, reflectors_);
    // Compact, because the triangular solver would otherwise copy it in each call.
    upper_ = work_.narrow(1, 0, size).contiguous().t();
  } else {
    if (!has_gram_) {
      Reserve(gram_, size, size, jacobian_);
      Gram(wide, gram_.zero_());
      has_gram_ = true;
    }
    Reserve(work_, size, size, jacobian_);
    work_.copy_(gram_).diagonal().add_(gram_.trace() * damping);
    upper_ = work_.t();
    status_ = at::empty({}, jacobian_.options().dtype(at::kInt));
    at::linalg_cholesky_ex_out(upper_, status_, upper_, /*upper=*/true);
    if (status_.item<int>() != 0) return false;
  }
  // LAPACK can report success with a factor that is not finite.
  return std::isfinite(upper_.diagonal().abs().log().sum().item<double>());
}

at::Tensor DampedSolver::SolveGram(const at::Tensor& v) const {
  const at::Tensor half = at::linalg_solve_triangular(upper_.t(), v.unsqueeze(1), /*upper=*/false);
  return at::linalg_solve_triangular(upper_, half, /*upper=*/true).squeeze(1);
}

at::Tensor DampedSolver::Invert(const at::Tensor& g) const {
  return dual_ ? g.add(Solve(jacobian_.t().mv(g))) : SolveGram(g);  // Woodbury's identity.
}

at::Tensor DampedSolver::Solve(const at::Tensor& b) const {
  if (dual_) return -jacobian_.mv(SolveGram(b));
  if (!uses_qr_) return -SolveGram(jacobian_.mv(b));
  const int64_t size = upper_.size(0);
  const at::Tensor padded = at::constant_pad_nd(b, {0, size}).unsqueeze(1);
  const at::Tensor rotated = at::ormqr(reflectors_, tau_, padded, true, /*transpose=*/true);
  return -at::linalg_solve_triangular(upper_, rotated.narrow(0, 0, size), true).squeeze(1);
}

}  // namespace pinnion::optim
