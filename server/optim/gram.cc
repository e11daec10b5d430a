#include "server/optim/gram.h"

#include <ATen/ops/mm.h>

extern "C" {
void dsyrk_(const char* uplo, const char* trans, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* beta, double* c, const int* ldc);
void ssyrk_(const char* uplo, const char* trans, const int* n, const int* k, const float* alpha,
            const float* a, const int* lda, const float* beta, float* c, const int* ldc);
}

namespace pinnion::optim {
namespace {

template <class T, class Syrk>
void CallSyrk(Syrk syrk, const at::Tensor& a, at::Tensor& out) {
  const int n = a.size(0);
  const int k = a.size(1);
  const T one = 1;
  const T zero = 0;
  // BLAS is column-major: it sees a contiguous matrix transposed, and our lower triangle as upper.
  const bool transposed = a.is_contiguous();
  syrk("U", transposed ? "T" : "N", &n, &k, &one, a.data_ptr<T>(), transposed ? &k : &n, &zero,
       out.data_ptr<T>(), &n);
}

}  // namespace

void Gram(const at::Tensor& a, at::Tensor& out) {
  if (a.is_cuda()) {
    at::mm_out(out, a, a.t());  // LibTorch exposes no SYRK.
  } else if (a.scalar_type() == at::kDouble) {
    CallSyrk<double>(dsyrk_, a, out);
  } else {
    CallSyrk<float>(ssyrk_, a, out);
  }
}

}  // namespace pinnion::optim
