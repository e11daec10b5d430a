// One network's forward and backward pass on Taylor jets, for one chunk of points.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

#include "server/kernels/launch.h"
#include "server/model/architecture.h"

namespace pinnion::model {

// Views of one layer's weights, made once for all chunks.
struct Layer {
  at::Tensor matrix;    // [outputs, inputs + 1]
  at::Tensor backward;  // [inputs, outputs]: transposed, without the bias.
};
using Layers = std::span<const Layer>;

// By network, and again for each further anchor.
std::vector<std::vector<Layer>> MakeLayers(const Architecture& architecture,
                                           const at::Tensor& flat);

kernels::Target TargetOf(const at::Tensor& tensor);

// Every array is [units, sites * coefficients * points], so a linear layer is one product.
class Pass {
 public:
  struct Shape {
    kernels::JetTable table;
    int64_t sites = 1;
    int64_t points = 0;
  };
  enum class Role {
    kPlain,
    kPrimal,   // Keeps every intermediate, for tangent passes.
    kTangent,  // Holds the derivatives of a primal pass along a direction of the weights.
  };
  // A layer's gradient is adjoint * inputᵀ.
  using Visitor =
      std::function<void(int layer, const at::Tensor& adjoint, const at::Tensor& input)>;

  Pass(const Network& network, const Shape& shape, Role role, const at::TensorOptions& options);

  const at::Tensor& features() const { return input_.front(); }  // To fill before Forward.
  const at::Tensor& output() const { return z_.back(); }
  const at::Tensor& seed() const { return z_bar_.back(); }  // To fill before Backward.

  void Forward(Layers weights);
  void Backward(Layers weights, const Visitor& visit);

  // `primal` has run both passes at `weights`. The tangent of each layer's gradient is the sum of
  // two visits.
  void Forward(Layers weights, Layers direction, const Pass& primal);
  void Backward(Layers weights, Layers direction, const Pass& primal, const Visitor& visit);

 private:
  // With `tangent`, these run on dual numbers and write to it.
  void Activate(int layer, const Pass* tangent) const;
  void Adjoint(int layer, const Pass* tangent) const;

  std::vector<kernels::Activation> activations_;
  Shape shape_;
  // By layer. y = f(z) is the next layer's input, and p = f'(z).
  std::vector<at::Tensor> input_, z_, p_, y_bar_, z_bar_;
};

}  // namespace pinnion::model
