// The terms of one region, compiled for one architecture.
#pragma once

#include <ATen/core/Tensor.h>

#include <array>
#include <optional>
#include <vector>

#include "server/math/expr.h"
#include "server/model/architecture.h"
#include "server/model/jet_basis.h"

namespace pinnion::loss {

// Every tape reads the same registers: the points' columns, a factor for each term's rows, the
// networks' outputs [fields, sites, coefficients], and the tangents of those outputs.
class Program {
 public:
  // What a tape writes after those.
  enum class Output {
    kFeatures,   // Each network's features.
    kResiduals,  // Each term's weighted residual.
    kGradient,   // The residuals, then the adjoint of the outputs under their sum of squares.
    kJacobian,   // The residuals, then that adjoint under each residual in turn.
    kHessian,    // The residuals, then the tangent of kGradient's adjoint.
  };
  struct Tape {
    at::Tensor code;
    int count = 0;
    int registers = 0;
  };

  Program(const problem::Region& region, std::vector<problem::Formula> residuals,
          const model::Architecture& architecture, at::Device device);

  // Compiles on first use, so call it once before threads share the program.
  const Tape& Compiled(Output output);

  int terms() const { return std::ssize(residuals_); }
  int columns() const { return columns_; }
  int sites() const { return std::ssize(sites_); }
  const kernels::JetTable& table() const { return table_; }
  int first_value() const { return columns_ + terms(); }
  int values() const { return values_; }
  int first_output() const { return first_value() + 2 * values_; }

 private:
  std::vector<math::Expr> Expressions(Output output) const;

  model::Architecture architecture_;
  at::Device device_;
  std::vector<problem::Site> sites_;
  int columns_;
  int values_ = 0;
  std::vector<model::Coefficient> coefficients_;
  std::vector<math::Expr> residuals_;
  at::Tensor rule_start_, rule_products_;
  kernels::JetTable table_;
  std::array<std::optional<Tape>, 5> tapes_;
};

}  // namespace pinnion::loss
