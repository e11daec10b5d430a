#include "server/optim/stage.h"

#include <algorithm>
#include <cstdint>

#include "server/optim/adam.h"
#include "server/optim/gauss_newton.h"
#include "server/optim/gradient_descent.h"
#include "server/optim/lbfgs.h"
#include "server/optim/newton.h"
#include "server/optim/ssbroyden.h"

namespace pinnion::optim {
namespace {

constexpr int64_t kDefaultSteps = 1000;

// Each optimizer has four overloads on its message: SetDefaults, Needs, Make and Size.

template <typename T>
std::optional<T> If(bool present, T value) {
  return present ? std::optional(value) : std::nullopt;
}

double Weights(const Context& context) {
  double count = 0;
  for (const auto& [rows, columns] : context.layers) count += static_cast<double>(rows) * columns;
  return count;
}

// A search holds the weights and gradient of three points, the direction, and a curvature pair.
constexpr int kSearchVectors = 9;

// gauss_newton

void SetDefaults(v1::GaussNewton& options) {
  const GaussNewton::Options defaults;
  options.set_damping(defaults.damping);
  options.set_corrections(defaults.corrections);
}
StageTraits Needs(const v1::GaussNewton&) { return {.uses_jacobian = true}; }
std::unique_ptr<Optimizer> Make(const v1::GaussNewton& options, const Context&) {
  return std::make_unique<GaussNewton>(
      GaussNewton::Options{.damping = options.damping(), .corrections = options.corrections()});
}
double Size(const v1::GaussNewton&, const Context& context) {
  return kSearchVectors * Weights(context);
}

// adam and soap

template <typename Message>
void SetAdamDefaults(Message& options, double learning_rate, double beta1, double beta2) {
  options.set_learning_rate(learning_rate);
  options.set_decay_rate(1);
  options.set_decay_steps(1000);
  options.set_beta1(beta1);
  options.set_beta2(beta2);
  options.set_epsilon(1e-8);
  options.set_weight_decay(0);
}

template <typename Message>
AdamOptions ToAdamOptions(const Message& options) {
  return {.learning_rate = options.learning_rate(),
          .decay_rate = options.decay_rate(),
          .decay_steps = options.decay_steps(),
          .beta1 = options.beta1(),
          .beta2 = options.beta2(),
          .epsilon = options.epsilon(),
          .weight_decay = options.weight_decay()};
}

void SetDefaults(v1::Adam& options) { SetAdamDefaults(options, 1e-3, 0.9, 0.999); }
StageTraits Needs(const v1::Adam&) { return {}; }
std::unique_ptr<Optimizer> Make(const v1::Adam& options, const Context&) {
  return MakeAdam(ToAdamOptions(options));
}
double Size(const v1::Adam&, const Context& context) { return 2 * Weights(context); }

void SetDefaults(v1::Soap& options) {
  SetAdamDefaults(options, 3e-3, 0.95, 0.95);
  options.set_refresh_every(10);
  options.set_max_side(1024);
}
StageTraits Needs(const v1::Soap&) { return {}; }
std::unique_ptr<Optimizer> Make(const v1::Soap& options, const Context& context) {
  return MakeSoap({ToAdamOptions(options), options.refresh_every(), options.max_side()}, context);
}
double Size(const v1::Soap& options, const Context& context) {
  double size = 2 * Weights(context);
  for (const auto& layer : context.layers) {
    for (const double side : layer) size += side <= options.max_side() ? 2 * side * side : 0;
  }
  return size;
}

// lbfgs

void SetDefaults(v1::Lbfgs& options) {
  options.set_history(100);
  options.set_iterations(1);
}
StageTraits Needs(const v1::Lbfgs&) { return {}; }
std::unique_ptr<Optimizer> Make(const v1::Lbfgs& options, const Context& context) {
  return MakeQuasiNewton(
      MakeLbfgs(options.history()),
      {If(options.has_learning_rate(), options.learning_rate()), options.iterations()}, context);
}
double Size(const v1::Lbfgs& options, const Context& context) {
  const double history = options.history();
  return (2 * history + kSearchVectors) * Weights(context) + 2 * history * history;
}

// ssbroyden

void SetDefaults(v1::Ssbroyden& options) { options.set_update(v1::UPDATE_SSBROYDEN); }
StageTraits Needs(const v1::Ssbroyden&) { return {}; }
std::unique_ptr<Optimizer> Make(const v1::Ssbroyden& options, const Context& context) {
  BroydenUpdate update = BroydenUpdate::kSelfScaledBroyden;
  if (options.update() == v1::UPDATE_SSBFGS) update = BroydenUpdate::kSelfScaledBfgs;
  if (options.update() == v1::UPDATE_BFGS) update = BroydenUpdate::kBfgs;
  return MakeQuasiNewton(MakeBroyden(update), {}, context);
}
double Size(const v1::Ssbroyden&, const Context& context) {
  return (Weights(context) + kSearchVectors) * Weights(context);
}

// gd

void SetDefaults(v1::Gd&) {}
StageTraits Needs(const v1::Gd&) { return {}; }
std::unique_ptr<Optimizer> Make(const v1::Gd& options, const Context& context) {
  return MakeGradientDescent(If(options.has_learning_rate(), options.learning_rate()), context);
}
double Size(const v1::Gd&, const Context& context) { return kSearchVectors * Weights(context); }

// newton

void SetDefaults(v1::Newton& options) { options.set_damping(0); }
StageTraits Needs(const v1::Newton&) { return {.uses_hessian = true}; }
std::unique_ptr<Optimizer> Make(const v1::Newton& options, const Context& context) {
  return MakeNewton({options.damping(), If(options.has_learning_rate(), options.learning_rate())},
                    context);
}
// The Hessian and its factor.
double Size(const v1::Newton&, const Context& context) {
  return (2 * Weights(context) + kSearchVectors) * Weights(context);
}

// nncg

void SetDefaults(v1::Nncg& options) {
  options.set_rank(60);
  options.set_damping(1e-2);
  options.set_refresh_every(20);
  options.set_cg_iterations(1000);
  options.set_cg_tolerance(1e-4);
}
StageTraits Needs(const v1::Nncg&) { return {.uses_hessian = true}; }
std::unique_ptr<Optimizer> Make(const v1::Nncg& options, const Context& context) {
  return MakeNncg({.damping = options.damping(),
                   .rank = options.rank(),
                   .refresh_every = options.refresh_every(),
                   .cg_iterations = options.cg_iterations(),
                   .cg_tolerance = options.cg_tolerance()},
                  context);
}
// While it sketches: the probes, their images, and three more such matrices for the SVD.
double Size(const v1::Nncg& options, const Context& context) {
  const double weights = Weights(context);
  return (5 * std::min<double>(options.rank(), weights) + kSearchVectors) * weights;
}

// Calls `function` with the stage's options. A stage that names no optimizer is gauss_newton.
template <typename Function>
auto Visit(const v1::Stage& stage, const Function& function) {
  switch (stage.optimizer_case()) {
    case v1::Stage::kAdam:
      return function(stage.adam());
    case v1::Stage::kLbfgs:
      return function(stage.lbfgs());
    case v1::Stage::kNncg:
      return function(stage.nncg());
    case v1::Stage::kGd:
      return function(stage.gd());
    case v1::Stage::kNewton:
      return function(stage.newton());
    case v1::Stage::kSsbroyden:
      return function(stage.ssbroyden());
    case v1::Stage::kSoap:
      return function(stage.soap());
    case v1::Stage::kGaussNewton:
    case v1::Stage::OPTIMIZER_NOT_SET:
      break;
  }
  return function(stage.gauss_newton());
}

const google::protobuf::FieldDescriptor* Field(const v1::Stage& stage) {
  const bool named = stage.optimizer_case() != v1::Stage::OPTIMIZER_NOT_SET;
  return v1::Stage::descriptor()->FindFieldByNumber(named ? stage.optimizer_case()
                                                          : v1::Stage::kGaussNewton);
}

}  // namespace

void FillDefaults(v1::Stage& stage) {
  Visit(stage, [&stage]<typename Message>(const Message& given) {
    Message filled;
    SetDefaults(filled);
    if (!given.has_seconds()) filled.set_steps(kDefaultSteps);
    filled.MergeFrom(given);
    v1::Stage::GetReflection()->MutableMessage(&stage, Field(stage))->CopyFrom(filled);
  });
}

StageTraits Traits(const v1::Stage& stage) {
  return Visit(stage, [&stage](const auto& options) {
    StageTraits traits = Needs(options);
    traits.name = Field(stage)->name();
    traits.steps = If(options.has_steps(), options.steps());
    traits.seconds = If(options.has_seconds(), options.seconds());
    if constexpr (requires { options.batch(); }) {
      traits.batch = If(options.has_batch(), options.batch());
    }
    return traits;
  });
}

std::unique_ptr<Optimizer> MakeOptimizer(const v1::Stage& stage, const Context& context) {
  return Visit(stage, [&context](const auto& options) { return Make(options, context); });
}

double StateSize(const v1::Stage& stage, const Context& context) {
  return Visit(stage, [&context](const auto& options) { return Size(options, context); });
}

}  // namespace pinnion::optim
