#include "server/kernels/launch.h"

namespace pinnion::kernels {

void Launch(const Target& target, const Kernel& kernel) {
#ifdef PINNION_CUDA
  if (target.cuda) return LaunchCuda(kernel, target.float32);
#endif
  LaunchCpu(kernel, target.float32);
}

}  // namespace pinnion::kernels
