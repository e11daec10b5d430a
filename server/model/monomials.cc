#include "server/model/monomials.h"

#include <algorithm>

namespace pinnion::model {
namespace {

// Row k holds basis function k's coefficients of 1, x, x², ...
at::Tensor InPowers(const Network& network, int variable, const Axis& axis,
                    const at::Tensor& like) {
  const int count = network.Functions(variable);
  const at::Tensor matrix = like.new_zeros({count, count});
  auto rows = matrix.accessor<double, 2>();
  rows[0][0] = 1;
  for (int k = 1; k < count; ++k) {
    for (int p = 0; p <= k; ++p) {
      rows[k][p] =
          axis.scale() * ((p > 0 ? rows[k - 1][p - 1] : 0) - axis.center() * rows[k - 1][p]);
      if (network.features == Features::kChebyshev && k > 1) {
        rows[k][p] = 2 * rows[k][p] - rows[k - 2][p];
      }
    }
  }
  return matrix;
}

}  // namespace

std::vector<Monomial> Monomials(const Model& model) {
  const Architecture& architecture = model.architecture;
  const auto matrices = Split(architecture, model.weights.to(at::kCPU, at::kDouble));
  std::vector<Monomial> monomials;
  for (int n = 0; n < matrices.size(); ++n) {
    const Network& network = architecture.networks[n];
    if (std::ranges::count(network.on, problem::Dependence::kPeriodic) > 0) continue;
    const int64_t count = matrices[n].size(1);
    for (int o = 0; o < network.fields.size(); ++o) {
      const int field = network.fields[o];
      // The first variable's index runs fastest. Each turn converts it and moves it to the front.
      at::Tensor values = matrices[n][o].flip(0);
      for (int d = 0; d < architecture.axes.size(); ++d) {
        const at::Tensor change = InPowers(network, d, architecture.axes[d], values);
        values = values.reshape({-1, change.size(0)}).mm(change).t().contiguous();
      }
      for (int64_t i = 0; i < count; ++i) {
        const double value = values.data_ptr<double>()[i] * architecture.gain[field];
        monomials.push_back({field, Exponents(network, count - 1 - i),
                             value + (i == 0 ? architecture.shift[field] : 0)});
      }
    }
  }
  return monomials;
}

}  // namespace pinnion::model
