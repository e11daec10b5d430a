#include "server/optim/gram.h"

#include <ATen/Parallel.h>

#include <algorithm>

extern "C" {
void dsyrk_(const char* uplo, const char* trans, const int* n, const int* k, const double* alpha,
            const double* a, const int* lda, const double* beta, double* c, const int* ldc);
void ssyrk_(const char* uplo, const char* trans, const int* n, const int* k, const float* alpha,
            const float* a, const int* lda, const float* beta, float* c, const int* ldc);
}

namespace pinnion::optim {
namespace {

constexpr int64_t kMostToSplit = 1 << 21;

template <class T, class Syrk>
void CallSyrk(Syrk syrk, const at::Tensor& a, bool transposed, const at::Tensor& out) {
  const int n = a.size(0);
  const int k = a.size(1);
  const int stride = a.stride(transposed ? 0 : 1);
  const T one = 1;
  const T zero = 0;
  syrk("U", transposed ? "T" : "N", &n, &k, &one, a.data_ptr<T>(), &stride, &zero,
       out.data_ptr<T>(), &n);
}

}  // namespace

void Gram(const at::Tensor& a, const at::Tensor& out) {
  if (a.is_cuda()) {
    out.addmm_(a, a.t(), /*beta=*/0);  // LibTorch exposes no SYRK.
    return;
  }
  // BLAS is column-major: it sees a contiguous matrix transposed, and our lower triangle as upper.
  const bool transposed = a.is_contiguous();
  // BLAS's own threads wait for each other a third of the time on a small matrix.
  const int64_t threads = std::min<int64_t>(at::get_num_threads(), a.size(1));
  const int64_t count = threads * out.numel() <= kMostToSplit ? threads : 1;
  const at::Tensor others = out.new_zeros({count - 1, out.size(0), out.size(1)});
  const std::vector<at::Tensor> parts = a.tensor_split(count, 1);
  at::parallel_for(0, count, 1, [&](int64_t begin, int64_t end) {
    for (int64_t p = begin; p < end; ++p) {
      const at::Tensor sum = p == 0 ? out : others[p - 1];
      a.scalar_type() == at::kDouble ? CallSyrk<double>(dsyrk_, parts[p], transposed, sum)
                                     : CallSyrk<float>(ssyrk_, parts[p], transposed, sum);
    }
  });
  for (int64_t p = 1; p < count; ++p) out.add_(others[p - 1]);
}

}  // namespace pinnion::optim
