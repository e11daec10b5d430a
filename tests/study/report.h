// The study's results as Markdown tables.
#pragma once

#include <span>
#include <string>

#include "tests/study/trial.h"

namespace pinnion::study {

std::string Report(std::span<const Series> study);

}  // namespace pinnion::study
