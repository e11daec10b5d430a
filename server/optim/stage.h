// From a stage of a schedule to its optimizer.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "pinnion/v1/spec.pb.h"
#include "server/optim/optimizer.h"

namespace pinnion::optim {

// What every stage has, whatever its optimizer.
struct StageTraits {
  std::string name;  // As in a job file.
  std::optional<int64_t> steps;
  std::optional<double> seconds;
  std::optional<int64_t> batch;  // Points in each minibatch.
  bool uses_hessian = false;
  bool uses_jacobian = false;
};

// Sets every option that the user left out.
void FillDefaults(v1::Stage& stage);

// These take a stage whose defaults are filled.
StageTraits Traits(const v1::Stage& stage);
std::unique_ptr<Optimizer> MakeOptimizer(const v1::Stage& stage, const Context& context);
// How many numbers the optimizer keeps, apart from the Jacobian and its factorizations, whose size
// depends on the points. Optimizer::state() makes a copy of up to as many.
double StateSize(const v1::Stage& stage, const Context& context);

}  // namespace pinnion::optim
