// A problem's variables, as clients are told of them.
#pragma once

#include <vector>

#include "pinnion/v1/result.pb.h"
#include "server/problem/problem.h"

namespace pinnion::solve {

inline std::vector<v1::VariablePlan> VariablePlans(const problem::Problem& problem) {
  std::vector<v1::VariablePlan> plans(problem.variables.size());
  for (int d = 0; d < plans.size(); ++d) {
    plans[d].set_name(problem.variables[d].name);
    plans[d].set_lower(problem.variables[d].lower);
    plans[d].set_upper(problem.variables[d].upper);
    plans[d].set_time(problem.time == d);
    plans[d].set_parameter(problem.variables[d].parameter);
  }
  return plans;
}

}  // namespace pinnion::solve
