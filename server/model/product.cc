#include "server/model/product.h"

#include <algorithm>

#include "server/kernels/contract.h"
#include "server/model/pass.h"

namespace pinnion::model {
namespace {

bool IsNarrow(const at::Tensor& matrix) {
  // Up to 256 a core's second cache holds the matrix. A GPU's BLAS repacks nothing, and only costs
  // more to launch.
  return std::min(matrix.size(0), matrix.size(1)) <= (matrix.is_cuda() ? 32 : 256);
}

}  // namespace

void Multiply(const at::Tensor& matrix, const at::Tensor& in, const at::Tensor& out, bool add) {
  if (!IsNarrow(matrix)) {
    out.addmm_(matrix, in, /*beta=*/add ? 1 : 0);
    return;
  }
  constexpr int kBand = kernels::Multiply::kBand;
  const int64_t outputs = matrix.size(0);
  kernels::Launch(TargetOf(out),
                  kernels::Multiply{(outputs + kBand - 1) / kBand, out.size(1), outputs,
                                    matrix.size(1), matrix.stride(0), matrix.stride(1), add,
                                    matrix.data_ptr(), in.data_ptr(), out.data_ptr()});
}

void AddGradient(const at::Tensor& adjoint, const at::Tensor& input, const at::Tensor& gradient) {
  if (gradient.is_cuda() || !IsNarrow(gradient)) {
    gradient.addmm_(adjoint, input.t());
    return;
  }
  kernels::Contract({gradient.size(0), gradient.size(1), input.size(1), adjoint.data_ptr(),
                     input.data_ptr(), gradient.data_ptr()},
                    TargetOf(gradient).float32);
}

}  // namespace pinnion::model
