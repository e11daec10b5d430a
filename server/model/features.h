// The jets of a network's inputs, as expressions in the variables.
#pragma once

#include <span>
#include <vector>

#include "server/math/expr.h"
#include "server/model/architecture.h"
#include "server/model/jet_basis.h"

namespace pinnion::model {

// [features, sites, coefficients], the constant feature last. Symbol d is variable d.
std::vector<math::Expr> FeatureJets(const Network& network, std::span<const Axis> axes,
                                    std::span<const problem::Site> sites,
                                    std::span<const Coefficient> coefficients);

}  // namespace pinnion::model
