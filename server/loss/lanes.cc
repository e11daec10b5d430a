#include "server/loss/lanes.h"

#include <ATen/Parallel.h>
#include <ATen/core/LegacyTypeDispatch.h>

#ifdef PINNION_CUDA
#include <c10/cuda/CUDAException.h>
#include <c10/cuda/CUDAStream.h>

#include <map>
#include <vector>
#endif

namespace pinnion::loss {
namespace {

constexpr int kStreams = 4;
// Work that is done only so often is not worth a graph, which costs about two runs to make.
constexpr int kRunsBeforeGraph = 2;

#ifdef PINNION_CUDA
// The same for as long as the thread lives, since cuBLAS allocates for each stream that it meets.
class Streams {
 public:
  static const Streams& Of(c10::Device device) {
    thread_local std::map<c10::DeviceIndex, Streams> all;
    return all.try_emplace(device.index(), device.index()).first->second;
  }

  explicit Streams(c10::DeviceIndex device) {
    for (int s = 0; s <= kStreams; ++s) {
      streams_.push_back(c10::cuda::getStreamFromPool(/*isHighPriority=*/false, device));
    }
    C10_CUDA_CHECK(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
  }

  void Fork(cudaStream_t origin, int count, const LaneWork& work) const {
    for (int lane = 0; lane < count; ++lane) Follow(origin, streams_[lane]);
    const at::AutoDispatchBelowADInplaceOrView no_autograd;
    const c10::cuda::CUDAStream before = c10::cuda::getCurrentCUDAStream();
    std::exception_ptr failure;
    try {
      for (int lane = 0; lane < count; ++lane) {
        c10::cuda::setCurrentCUDAStream(streams_[lane]);
        work(lane);
      }
    } catch (...) {
      failure = std::current_exception();  // Its arrays must not be reused before the lanes end.
    }
    c10::cuda::setCurrentCUDAStream(before);
    for (int lane = 0; lane < count; ++lane) Follow(streams_[lane], origin);
    if (failure) std::rethrow_exception(failure);
  }

  std::shared_ptr<void> Capture(int count, const LaneWork& work) const {
    const cudaStream_t origin = streams_.back();  // The default stream cannot be captured.
    cudaGraph_t graph = nullptr;
    C10_CUDA_CHECK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeThreadLocal));
    try {
      Fork(origin, count, work);
    } catch (...) {
      if (cudaStreamEndCapture(origin, &graph) == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    C10_CUDA_CHECK(cudaStreamEndCapture(origin, &graph));
    cudaGraphExec_t executable = nullptr;
    const cudaError_t status = cudaGraphInstantiate(&executable, graph);
    cudaGraphDestroy(graph);
    C10_CUDA_CHECK(status);
    return std::shared_ptr<CUgraphExec_st>(executable, cudaGraphExecDestroy);
  }

 private:
  void Follow(cudaStream_t earlier, cudaStream_t later) const {
    C10_CUDA_CHECK(cudaEventRecord(event_, earlier));
    C10_CUDA_CHECK(cudaStreamWaitEvent(later, event_));
  }

  std::vector<c10::cuda::CUDAStream> streams_;
  cudaEvent_t event_ = nullptr;
};
#endif

}  // namespace

int CountLanes(c10::Device device) { return device.is_cuda() ? kStreams : at::get_num_threads(); }

void RunLanes([[maybe_unused]] c10::Device device, int count, const LaneWork& work) {
#ifdef PINNION_CUDA
  if (device.is_cuda()) {
    return Streams::Of(device).Fork(c10::cuda::getCurrentCUDAStream(), count, work);
  }
#endif
  at::parallel_for(0, count, 1, [&](int64_t begin, int64_t end) {
    const at::AutoDispatchBelowADInplaceOrView no_autograd;
    for (int64_t lane = begin; lane < end; ++lane) work(lane);
  });
}

void Replay::Run(c10::Device device, int count, const LaneWork& work) {
  if (!device.is_cuda() || count == 0 || (!graph_ && runs_++ < kRunsBeforeGraph)) {
    return RunLanes(device, count, work);
  }
#ifdef PINNION_CUDA
  if (!graph_) graph_ = Streams::Of(device).Capture(count, work);
  C10_CUDA_CHECK(cudaGraphLaunch(static_cast<cudaGraphExec_t>(graph_.get()),
                                 c10::cuda::getCurrentCUDAStream()));
#endif
}

}  // namespace pinnion::loss
