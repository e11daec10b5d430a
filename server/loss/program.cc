#include "server/loss/program.h"

#include <ATen/ops/empty.h>

#include <algorithm>
#include <cstring>

#include "server/math/tape.h"
#include "server/model/features.h"

namespace pinnion::loss {
namespace {

using math::Expr;

template <class T>
at::Tensor Upload(const std::vector<T>& values, at::Device device) {
  const int64_t bytes = values.size() * sizeof(T);
  const at::Tensor host = at::empty({bytes}, at::kByte);
  if (bytes > 0) std::memcpy(host.data_ptr(), values.data(), bytes);
  return host.to(device);
}

// Appends the partials of `e` in `count` symbols from `first`, most of which it does not read.
void AppendPartials(const Expr& e, int first, int count, std::vector<Expr>& out) {
  const std::vector<int> used = math::Symbols(e);
  for (int s = first; s < first + count; ++s) {
    out.push_back(std::ranges::binary_search(used, s) ? math::Partial(e, s) : Expr(0));
  }
}

}  // namespace

Program::Program(const problem::Region& region, std::vector<problem::Formula> residuals,
                 const model::Architecture& architecture, at::Device device)
    : architecture_(architecture),
      device_(device),
      sites_(region.sites),
      columns_(region.columns),
      residuals_(residuals.size()) {
  const model::JetBasis basis = model::ChooseJets(residuals, architecture.axes);
  coefficients_ = basis.coefficients;
  const int size = std::ssize(coefficients_);

  const model::JetRules rules = model::MakeRules(coefficients_);
  rule_start_ = Upload(rules.start, device);
  rule_products_ = Upload(rules.products, device);
  const auto* start = static_cast<const int*>(rule_start_.data_ptr());
  const auto* products = static_cast<const kernels::JetProduct*>(rule_products_.data_ptr());
  table_ = {size, {start, products}, {start + size, products}, {start + 2 * size, products}};

  std::vector<int> field_start(architecture.gain.size());
  for (const model::Network& network : architecture.networks) {
    for (const int field : network.fields) {
      field_start[field] = first_value() + values_;
      values_ += sites() * size;
    }
  }
  for (int t = 0; t < terms(); ++t) {
    const Expr residual = math::Substitute(residuals[t].expr, [&](int symbol) {
      const problem::Input& input = residuals[t].inputs[symbol];
      if (input.field < 0) return Expr::Symbol(input.column);
      const auto [coefficient, factor] = basis.slots[t][symbol];
      const Expr output = Expr::Symbol(field_start[input.field] + input.site * size + coefficient);
      const double shift = input.order == problem::Order{} ? architecture.shift[input.field] : 0;
      return shift + factor * architecture.gain[input.field] * output;
    });
    residuals_[t] = Expr::Symbol(columns_ + t) * residual;
  }
}

std::vector<Expr> Program::Expressions(Output output) const {
  std::vector<Expr> out;
  if (output == Output::kFeatures) {
    for (const model::Network& network : architecture_.networks) {
      std::ranges::copy(model::FeatureJets(network, architecture_.axes, sites_, coefficients_),
                        std::back_inserter(out));
    }
    return out;
  }
  out = residuals_;
  if (output == Output::kResiduals) return out;
  if (output == Output::kJacobian) {
    for (const Expr& r : residuals_) AppendPartials(r, first_value(), values_, out);
    return out;
  }
  Expr squares;
  for (const Expr& r : residuals_) squares = squares + r * r;
  AppendPartials(squares, first_value(), values_, out);
  if (output == Output::kHessian) {
    const auto tangent = [&](int s) { return s < first_value() ? 0 : Expr::Symbol(s + values_); };
    for (int k = terms(); k < out.size(); ++k) out[k] = math::Derivative(out[k], tangent);
  }
  return out;
}

const Program::Tape& Program::Compiled(Output output) {
  std::optional<Tape>& tape = tapes_[static_cast<int>(output)];
  if (!tape) {
    const math::Tape compiled = math::Compile(Expressions(output), first_output());
    tape = {Upload(compiled.code, device_), static_cast<int>(compiled.code.size()),
            compiled.registers};
  }
  return *tape;
}

}  // namespace pinnion::loss
