// The parts of the benchmark. Each prints its own table, and uses a GPU if there is one.
#pragma once

#include <span>
#include <string>

namespace pinnion::bench {

using Words = std::span<const std::string>;

// Gradients, or Hessian products, beside LibTorch's nested autograd.
void BesideAutograd(bool hessian);
void GaussNewtonShare();
void OptimizerShare();
void Threads();
void Memory();
// For peers/compare.py: as CSV, each kind of step's milliseconds, and those of its matrix products
// at the GEMM rate. The words are PROBLEM WIDTH POINTS PRECISION WARM STEPS.
void Steps(Words words);

// The default recipe's time to each accuracy.
void Accuracy(Words sets);
// As CSV, the seconds and the error at each of a job's reports. The words are FILE KEY=VALUE...
void History(Words words);

}  // namespace pinnion::bench
