// A polynomial model in the user's own variables.
#pragma once

#include <vector>

#include "server/model/model.h"

namespace pinnion::model {

struct Monomial {
  int field = 0;
  std::vector<int> powers;  // Of each variable.
  double coefficient = 0;
};

// Lowest powers first. Periodic fields, which are not sums of monomials, are left out.
std::vector<Monomial> Monomials(const Model& model);

}  // namespace pinnion::model
