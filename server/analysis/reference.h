// The error against a known solution. It is only ever reported.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "server/model/model.h"

namespace pinnion::analysis {

// ‖u - u*‖ / ‖u*‖ for each field that has a reference, or ‖u‖ where u* is zero, at no more than
// `count` points. They are drawn apart from any that training uses.
std::map<std::string, double> ReferenceErrors(const problem::Problem& problem,
                                              const model::Windows& windows, int64_t count);

}  // namespace pinnion::analysis
