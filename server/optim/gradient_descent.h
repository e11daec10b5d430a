// Gradient descent.
#pragma once

#include <memory>
#include <optional>

#include "server/optim/optimizer.h"

namespace pinnion::optim {

// With no `learning_rate`, an Armijo search finds each length.
std::unique_ptr<Optimizer> MakeGradientDescent(std::optional<double> learning_rate,
                                               const Context& context);

}  // namespace pinnion::optim
