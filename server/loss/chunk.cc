#include "server/loss/chunk.h"

#include <ATen/ops/empty.h>

namespace pinnion::loss {

using Role = model::Pass::Role;

Chunk::Chunk(Program& program, const model::Architecture& architecture, const Weights& anchors,
             int64_t points, int registers, Role role, const at::TensorOptions& options)
    : program_(program),
      anchors_(anchors),
      networks_(std::ssize(architecture.networks)),
      // Formulas are evaluated in float64 whatever the weights are, so any units will do.
      registers_(at::empty({registers, points}, options.dtype(at::kDouble))),
      columns_(registers_.narrow(0, 0, program.first_value())),
      residuals_(registers_.narrow(0, program.first_output(), program.terms())) {
  const model::Pass::Shape shape{program.table(), program.sites(), points};
  for (int n = 0; n < networks_ * architecture.copies(); ++n) {
    const model::Network& network = architecture.networks[n % networks_];
    passes_.emplace_back(network, shape, anchors.empty() ? role : Role::kPrimal, options);
    if (n < networks_ && !anchors.empty()) {
      tangents_.emplace_back(network, shape, Role::kTangent, options);
    }
  }
  int64_t first = program.first_output();
  for (int n = 0; n < networks_; ++n) {
    const at::Tensor& features = passes_[n].features();
    features_.push_back(registers_.narrow(0, first, features.numel() / points).view_as(features));
    first += features.numel() / points;
  }
  values_ = ByNetwork(program.first_value());
}

std::vector<at::Tensor> Chunk::ByNetwork(int first) const {
  std::vector<at::Tensor> views;
  int64_t offset = first * registers_.size(1);
  for (int n = 0; n < networks_; ++n) {
    const at::Tensor& output = passes_[n].output();
    views.push_back(registers_.as_strided(output.sizes(), output.strides(), offset));
    offset += output.numel();
  }
  return views;
}

void Chunk::Run(Program::Output output) {
  const Program::Tape& tape = program_.Compiled(output);
  kernels::Launch(model::TargetOf(registers_),
                  kernels::Evaluate{registers_.size(1),
                                    static_cast<const math::Instruction*>(tape.code.data_ptr()),
                                    tape.count, registers_.data_ptr<double>()});
}

void Chunk::Load(const at::Tensor& columns) {
  columns_.copy_(columns);
  Run(Program::Output::kFeatures);
  for (int n = 0; n < passes_.size(); ++n) passes_[n].features().copy_(features_[n % networks_]);
}

void Chunk::AddExpansion(const Weights& direction, const Chunk& primal,
                         std::span<const at::Tensor> out) {
  for (int n = 0; n < anchors_.size(); ++n) {
    model::Pass& tangent = tangents_[n % networks_];
    tangent.Forward(anchors_[n], direction[n], primal.passes_[n]);
    out[n % networks_].add_(tangent.output());
  }
}

void Chunk::Forward(const Weights& weights) {
  const Weights& at = anchors_.empty() ? weights : anchors_;
  for (int n = 0; n < passes_.size(); ++n) passes_[n].Forward(at[n]);
  for (int n = 0; n < networks_; ++n) values_[n].copy_(passes_[n].output());
  AddExpansion(weights, *this, values_);
}

void Chunk::Pull(std::span<const at::Tensor> seeds, const Weights& weights, const Visitor& visit) {
  const Weights& at = anchors_.empty() ? weights : anchors_;
  for (int n = 0; n < passes_.size(); ++n) {
    passes_[n].seed().copy_(seeds[n % networks_]);
    passes_[n].Backward(at[n], std::bind_front(std::cref(visit), n));
  }
}

void Chunk::Backward(const Weights& weights, int which, const Visitor& visit) {
  Pull(ByNetwork(program_.first_output() + program_.terms() + which * program_.values()), weights,
       visit);
}

void Chunk::Tangent(const Weights& weights, const Weights& direction, Chunk& primal,
                    const Visitor& visit) {
  const int inputs = program_.first_value() + program_.values();
  registers_.narrow(0, 0, inputs).copy_(primal.registers_.narrow(0, 0, inputs));
  const auto tangents = ByNetwork(inputs);
  const auto seeds = ByNetwork(program_.first_output() + program_.terms());
  if (!anchors_.empty()) {
    // An expansion has no curvature of its own.
    for (const at::Tensor& tangent : tangents) tangent.zero_();
    AddExpansion(direction, primal, tangents);
    Run(Program::Output::kHessian);
    primal.Pull(seeds, weights, visit);
    return;
  }
  for (int n = 0; n < networks_; ++n) {
    passes_[n].Forward(weights[n], direction[n], primal.passes_[n]);
    tangents[n].copy_(passes_[n].output());
  }
  Run(Program::Output::kHessian);
  for (int n = 0; n < networks_; ++n) {
    passes_[n].seed().copy_(seeds[n]);
    passes_[n].Backward(weights[n], direction[n], primal.passes_[n],
                        std::bind_front(std::cref(visit), n));
  }
}

}  // namespace pinnion::loss
