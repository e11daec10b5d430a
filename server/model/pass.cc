#include "server/model/pass.h"

#include <ATen/ops/empty.h>

#include <algorithm>

#include "server/model/model.h"
#include "server/model/product.h"

namespace pinnion::model {

std::vector<std::vector<Layer>> MakeLayers(const Architecture& architecture,
                                           const at::Tensor& flat) {
  const std::vector<at::Tensor> matrices = Split(architecture, flat);
  auto matrix = matrices.begin();
  std::vector<std::vector<Layer>> result;
  while (matrix != matrices.end()) {
    const Network& network = architecture.networks[result.size() % architecture.networks.size()];
    auto& layers = result.emplace_back();
    for (int l = 0; l <= network.widths.size(); ++l, ++matrix) {
      layers.push_back({*matrix, matrix->narrow(1, 0, matrix->size(1) - 1).t()});
    }
  }
  return result;
}

kernels::Target TargetOf(const at::Tensor& tensor) {
  return {tensor.is_cuda(), tensor.scalar_type() == at::kFloat};
}

Pass::Pass(const Network& network, const Shape& shape, Role role, const at::TensorOptions& options)
    : activations_(network.activations), shape_(shape) {
  const int64_t columns = shape.sites * shape.table.size * shape.points;
  const auto fresh = [&](int64_t rows) { return at::empty({rows, columns}, options); };
  const bool keep = role == Role::kPrimal;
  // Layers take turns at two buffers, which therefore stay in cache.
  const int widest = keep || network.widths.empty() ? 0 : std::ranges::max(network.widths);
  const std::array scratch = {fresh(widest), fresh(widest)};

  input_.push_back(fresh(network.Layers().front()[1]));
  for (int l = 0; l < network.widths.size(); ++l) {
    const int width = network.widths[l];
    z_.push_back(keep ? fresh(width) : scratch[l % 2].narrow(0, 0, width));
    y_bar_.push_back(keep ? fresh(width) : z_.back());
    z_bar_.push_back(keep ? fresh(width) : z_.back());
    p_.push_back(fresh(width));
    const at::Tensor constant = input_.emplace_back(fresh(width + 1))[width].zero_();
    if (role != Role::kTangent)
      constant.view({shape.sites, -1, shape.points}).select(1, 0).fill_(1);
  }
  z_.push_back(fresh(std::ssize(network.fields)));
  z_bar_.push_back(fresh(std::ssize(network.fields)));
}

void Pass::Activate(int l, const Pass* tangent) const {
  const auto jets = [&](auto array, int k) {
    return kernels::Jets{(this->*array)[k].data_ptr(),
                         tangent ? (tangent->*array)[k].data_ptr() : nullptr};
  };
  kernels::Launch(
      TargetOf(z_[l]),
      kernels::Activate{z_[l].size(0) * shape_.sites, shape_.points, shape_.table, activations_[l],
                        jets(&Pass::z_, l), jets(&Pass::input_, l + 1), jets(&Pass::p_, l)});
}

void Pass::Adjoint(int l, const Pass* tangent) const {
  const auto jets = [&](auto array) {
    return kernels::Jets{(this->*array)[l].data_ptr(),
                         tangent ? (tangent->*array)[l].data_ptr() : nullptr};
  };
  kernels::Launch(TargetOf(z_[l]),
                  kernels::Adjoint{z_[l].size(0) * shape_.sites, shape_.points, shape_.table,
                                   jets(&Pass::y_bar_), jets(&Pass::p_), jets(&Pass::z_bar_)});
}

void Pass::Forward(Layers weights) {
  for (int l = 0; l < weights.size(); ++l) {
    if (l > 0) Activate(l - 1, nullptr);
    Multiply(weights[l].matrix, input_[l], z_[l]);
  }
}

void Pass::Backward(Layers weights, const Visitor& visit) {
  for (int l = std::ssize(weights) - 1; l >= 0; --l) {
    visit(l, z_bar_[l], input_[l]);
    if (l == 0) break;
    Multiply(weights[l].backward, z_bar_[l], y_bar_[l - 1]);
    Adjoint(l - 1, nullptr);
  }
}

void Pass::Forward(Layers weights, Layers direction, const Pass& primal) {
  for (int l = 0; l < weights.size(); ++l) {
    if (l > 0) primal.Activate(l - 1, this);
    Multiply(direction[l].matrix, primal.input_[l], z_[l]);
    // The features have no tangent.
    if (l > 0) Multiply(weights[l].matrix, input_[l], z_[l], /*add=*/true);
  }
}

void Pass::Backward(Layers weights, Layers direction, const Pass& primal, const Visitor& visit) {
  for (int l = std::ssize(weights) - 1; l >= 0; --l) {
    visit(l, z_bar_[l], primal.input_[l]);
    if (l == 0) break;
    visit(l, primal.z_bar_[l], input_[l]);
    Multiply(weights[l].backward, z_bar_[l], y_bar_[l - 1]);
    Multiply(direction[l].backward, primal.z_bar_[l], y_bar_[l - 1], /*add=*/true);
    primal.Adjoint(l - 1, this);
  }
}

}  // namespace pinnion::model
