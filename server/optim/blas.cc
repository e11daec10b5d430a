#include "server/optim/blas.h"

#include <ATen/Parallel.h>

#include <algorithm>

#ifdef PINNION_CUDA
#include <ATen/cuda/CUDAContextLight.h>
#endif

template <class T>
using Syrk = void(const char* uplo, const char* trans, const int* n, const int* k, const T* alpha,
                  const T* a, const int* lda, const T* beta, T* c, const int* ldc);
template <class T>
using Trsv = void(const char* uplo, const char* trans, const char* diag, const int* n, const T* a,
                  const int* lda, T* x, const int* incx);
extern "C" {
Syrk<double> dsyrk_;
Syrk<float> ssyrk_;
Trsv<double> dtrsv_;
Trsv<float> strsv_;
}

namespace pinnion::optim {
namespace {

constexpr int64_t kMostToSplit = 1 << 21;

// BLAS is column-major: it sees a matrix with contiguous rows as its transpose.
struct Layout {
  explicit Layout(const at::Tensor& matrix)
      : transposed(matrix.stride(1) == 1 &&
                   (matrix.size(0) == 1 || matrix.stride(0) >= matrix.size(1))),
        stride(std::max(matrix.stride(transposed ? 0 : 1), matrix.size(transposed ? 1 : 0))) {}

  bool transposed;
  int stride;
};

template <class T>
auto For(auto for_double, auto for_float) {
  return std::get<std::is_same_v<T, float>>(std::pair(for_double, for_float));
}

#ifdef PINNION_CUDA
template <class Routine, class... Arguments>
void Cublas(Routine routine, Arguments... arguments) {
  const cublasStatus_t status = routine(at::cuda::getCurrentCUDABlasHandle(), arguments...);
  TORCH_CHECK(status == CUBLAS_STATUS_SUCCESS, "cuBLAS: ", cublasGetStatusString(status));
}
#endif

template <class T>
void CallSyrk(const at::Tensor& a, const at::Tensor& out) {
  const Layout layout(a);
  const int n = a.size(0);
  const int k = a.size(1);
  const T one = 1;
#ifdef PINNION_CUDA
  if (a.is_cuda()) {
    return Cublas(For<T>(cublasDsyrk, cublasSsyrk), CUBLAS_FILL_MODE_LOWER,
                  layout.transposed ? CUBLAS_OP_T : CUBLAS_OP_N, n, k, &one, a.data_ptr<T>(),
                  layout.stride, &one, out.data_ptr<T>(), n);
  }
#endif
  For<T>(dsyrk_, ssyrk_)("L", layout.transposed ? "T" : "N", &n, &k, &one, a.data_ptr<T>(),
                         &layout.stride, &one, out.data_ptr<T>(), &n);
}

template <class T>
void CallTrsv(const at::Tensor& upper, const at::Tensor& x, bool transposed) {
  const Layout layout(upper);
  const bool flip = transposed != layout.transposed;
  const int n = x.size(0);
  const int step = 1;
#ifdef PINNION_CUDA
  if (x.is_cuda()) {
    return Cublas(For<T>(cublasDtrsv, cublasStrsv),
                  layout.transposed ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                  flip ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, upper.data_ptr<T>(),
                  layout.stride, x.data_ptr<T>(), step);
  }
#endif
  For<T>(dtrsv_, strsv_)(layout.transposed ? "L" : "U", flip ? "T" : "N", "N", &n,
                         upper.data_ptr<T>(), &layout.stride, x.data_ptr<T>(), &step);
}

}  // namespace

void AddGram(const at::Tensor& a, const at::Tensor& out) {
  const auto syrk = a.scalar_type() == at::kDouble ? CallSyrk<double> : CallSyrk<float>;
  const int64_t threads = a.is_cuda() ? 1 : std::min<int64_t>(at::get_num_threads(), a.size(1));
  if (threads == 1 || threads * out.numel() > kMostToSplit) return syrk(a, out);
  // BLAS's own threads wait for each other a third of the time on a small matrix.
  const at::Tensor others = out.new_empty({threads - 1, out.size(0), out.size(1)});
  const std::vector<at::Tensor> parts = a.tensor_split(threads, 1);
  at::parallel_for(0, threads, 1, [&](int64_t begin, int64_t end) {
    for (int64_t p = begin; p < end; ++p) syrk(parts[p], p == 0 ? out : others[p - 1].zero_());
  });
  for (int64_t p = 1; p < threads; ++p) out.add_(others[p - 1]);
}

at::Tensor SolveTriangle(const at::Tensor& upper, const at::Tensor& v, bool transposed) {
  at::Tensor x = v.clone(at::MemoryFormat::Contiguous);
  (x.scalar_type() == at::kDouble ? CallTrsv<double> : CallTrsv<float>)(upper, x, transposed);
  return x;
}

}  // namespace pinnion::optim
