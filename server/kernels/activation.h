// The functions between a network's layers.
#pragma once

namespace pinnion::kernels {

enum class Activation { kTanh, kSin };

}  // namespace pinnion::kernels
