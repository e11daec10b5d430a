#include "server/loss/chunk.h"

#include <ATen/ops/empty.h>

namespace pinnion::loss {

Chunk::Chunk(Program& program, const model::Architecture& architecture, int64_t points,
             int registers, model::Pass::Role role, const at::TensorOptions& options)
    : program_(program),
      // Formulas are evaluated in float64 whatever the weights are, so any units will do.
      registers_(at::empty({registers, points}, options.dtype(at::kDouble))),
      columns_(registers_.narrow(0, 0, program.first_value())),
      residuals_(registers_.narrow(0, program.first_output(), program.terms())) {
  int64_t first = program.first_output();
  for (const model::Network& network : architecture.networks) {
    const model::Pass::Shape shape{program.table(), program.sites(), points};
    const at::Tensor& features = passes_.emplace_back(network, shape, role, options).features();
    features_.push_back(registers_.narrow(0, first, features.numel() / points).view_as(features));
    first += features.numel() / points;
  }
  values_ = ByNetwork(program.first_value());
}

std::vector<at::Tensor> Chunk::ByNetwork(int first) const {
  std::vector<at::Tensor> views;
  int64_t offset = first * registers_.size(1);
  for (const model::Pass& pass : passes_) {
    views.push_back(registers_.as_strided(pass.output().sizes(), pass.output().strides(), offset));
    offset += pass.output().numel();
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
  for (int n = 0; n < passes_.size(); ++n) passes_[n].features().copy_(features_[n]);
}

void Chunk::Forward(const Weights& weights) {
  for (int n = 0; n < passes_.size(); ++n) {
    passes_[n].Forward(weights[n]);
    values_[n].copy_(passes_[n].output());
  }
}

void Chunk::Backward(const Weights& weights, int which, const Visitor& visit) {
  const auto seeds =
      ByNetwork(program_.first_output() + program_.terms() + which * program_.values());
  for (int n = 0; n < passes_.size(); ++n) {
    passes_[n].seed().copy_(seeds[n]);
    passes_[n].Backward(weights[n], std::bind_front(std::cref(visit), n));
  }
}

void Chunk::Tangent(const Weights& weights, const Weights& direction, const Chunk& primal,
                    const Visitor& visit) {
  const int inputs = program_.first_value() + program_.values();
  registers_.narrow(0, 0, inputs).copy_(primal.registers_.narrow(0, 0, inputs));
  const auto tangents = ByNetwork(inputs);
  for (int n = 0; n < passes_.size(); ++n) {
    passes_[n].Forward(weights[n], direction[n], primal.passes_[n]);
    tangents[n].copy_(passes_[n].output());
  }
  Run(Program::Output::kHessian);
  const auto seeds = ByNetwork(program_.first_output() + program_.terms());
  for (int n = 0; n < passes_.size(); ++n) {
    passes_[n].seed().copy_(seeds[n]);
    passes_[n].Backward(weights[n], direction[n], primal.passes_[n],
                        std::bind_front(std::cref(visit), n));
  }
}

}  // namespace pinnion::loss
