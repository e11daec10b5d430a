#include "server/model/jet_basis.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "server/math/linear.h"

namespace pinnion::model {
namespace {

using problem::Formula;
using problem::Order;

int Degree(const Order& order) { return std::accumulate(order.begin(), order.end(), 0); }

// Every β ≤ α, with α last.
std::vector<Order> AtOrBelow(const Order& alpha) {
  std::vector<Order> result = {Order{}};
  for (int d = 0; d < alpha.size(); ++d) {
    const size_t count = result.size();
    for (int k = 1; k <= alpha[d]; ++k) {
      for (size_t i = 0; i < count; ++i) result.emplace_back(Order(result[i]))[d] = k;
    }
  }
  return result;
}

Order Minus(Order alpha, const Order& beta) {
  for (int d = 0; d < alpha.size(); ++d) alpha[d] -= beta[d];
  return alpha;
}

// The derivative in the user's variables over the Taylor coefficient in ξ.
double Factor(const Order& order, std::span<const Axis> axes) {
  double factor = 1;
  for (int d = 0; d < axes.size(); ++d) {
    for (int k = 1; k <= order[d]; ++k) factor *= k * axes[d].scale();
  }
  return factor;
}

// Derivatives of one field at one site that enter one formula only through their weighted sum.
struct Sum {
  int formula = 0;
  std::map<int, double> factors;  // By symbol.
};

std::vector<Sum> FindSums(std::span<const Formula> formulas, bool merge, std::set<Order>& plain) {
  std::map<std::array<int, 3>, Sum> sums;
  for (int f = 0; f < formulas.size(); ++f) {
    for (int s = 0; s < formulas[f].inputs.size(); ++s) {
      const problem::Input& input = formulas[f].inputs[s];
      if (input.field < 0) continue;
      std::vector<Order> below = AtOrBelow(input.order);
      const double factor = merge ? math::LinearFactor(formulas[f].expr, s).value_or(0) : 0;
      if (factor != 0) {
        below.pop_back();
        Sum& sum = sums[{f, input.field, input.site}];
        sum.formula = f;
        sum.factors[s] = factor;
      }
      plain.insert(below.begin(), below.end());
    }
  }
  std::vector<Sum> result;
  for (auto& [key, sum] : sums) {
    const auto& inputs = formulas[sum.formula].inputs;
    std::erase_if(sum.factors,
                  [&](const auto& s) { return plain.contains(inputs[s.first].order); });
    if (!sum.factors.empty()) result.push_back(sum);
  }
  return result;
}

int FindOrAdd(std::vector<Coefficient>& coefficients, const Coefficient& wanted) {
  // One operator under two constant factors differs by rounding.
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && std::abs(a.second - b.second) <= 1e-15 * std::abs(a.second);
  };
  for (int c = 0; c < coefficients.size(); ++c) {
    if (std::ranges::equal(coefficients[c], wanted, same)) return c;
  }
  coefficients.push_back(wanted);
  return std::ssize(coefficients) - 1;
}

JetBasis Choose(std::span<const Formula> formulas, std::span<const Axis> axes, bool merge) {
  std::set<Order> plain = {Order{}};
  const std::vector<Sum> sums = FindSums(formulas, merge, plain);

  // Lexicographic order puts β before α whenever β ≤ α.
  JetBasis basis;
  std::map<Order, int> index;
  for (const Order& order : plain) {
    index[order] = std::ssize(basis.coefficients);
    basis.coefficients.push_back({{order, 1.0}});
  }
  for (const Formula& formula : formulas) {
    auto& slots = basis.slots.emplace_back();
    for (const problem::Input& input : formula.inputs) {
      slots.push_back(index.contains(input.order)
                          ? Slot{index[input.order], Factor(input.order, axes)}
                          : Slot{});
    }
  }
  for (const Sum& sum : sums) {
    const auto& inputs = formulas[sum.formula].inputs;
    Coefficient merged;
    for (const auto& [s, factor] : sum.factors) {
      merged[inputs[s].order] += factor * Factor(inputs[s].order, axes);
    }
    double largest = 0;
    for (const auto& [order, weight] : merged) {
      if (std::abs(weight) > std::abs(largest)) largest = weight;
    }
    if (largest == 0) continue;
    for (auto& [order, weight] : merged) weight /= largest;
    const auto [symbol, factor] = *sum.factors.begin();
    basis.slots[sum.formula][symbol] = {FindOrAdd(basis.coefficients, merged), largest / factor};
  }
  return basis;
}

}  // namespace

JetBasis ChooseJets(std::span<const Formula> formulas, std::span<const Axis> axes) {
  // In a system, each equation's own sum can outnumber the derivatives that they share.
  JetBasis merged = Choose(formulas, axes, true);
  JetBasis plain = Choose(formulas, axes, false);
  return merged.coefficients.size() < plain.coefficients.size() ? merged : plain;
}

int64_t CountJets(std::span<const Formula> formulas, int64_t most) {
  std::set<Order> orders;
  for (const Formula& formula : formulas) {
    for (const problem::Input& input : formula.inputs) {
      if (std::ssize(orders) > most || orders.contains(input.order)) continue;
      for (const Order& order : AtOrBelow(input.order)) orders.insert(order);
    }
  }
  return std::ssize(orders);
}

JetRules MakeRules(std::span<const Coefficient> coefficients) {
  const int size = std::ssize(coefficients);
  std::map<Order, int> index;
  for (int c = 0; c < size; ++c) {
    if (coefficients[c].size() == 1) index[coefficients[c].begin()->first] = c;
  }
  std::vector<std::map<std::pair<int, int>, double>> rules(3 * size);
  for (int c = 0; c < size; ++c) {
    const auto add = [&](int a, int b, double chain, double product) {
      if (chain != 0) rules[c][{a, b}] += chain;
      rules[size + c][std::minmax(a, b)] += product;
      rules[2 * size + a][{c, b}] += product;
    };
    add(c, 0, 1, 1);
    if (c == 0) continue;
    add(0, c, 0, 1);
    for (const auto& [alpha, weight] : coefficients[c]) {
      // Differentiating y = f(z) in a variable i gives αᵢ y_α = Σ βᵢ z_β p_(α-β).
      const int i = std::ranges::find_if(alpha, [](int k) { return k > 0; }) - alpha.begin();
      for (const Order& beta : AtOrBelow(alpha)) {
        if (Degree(beta) == 0 || beta == alpha) continue;
        add(index.at(beta), index.at(Minus(alpha, beta)), weight * beta[i] / alpha[i], weight);
      }
    }
  }
  JetRules result{.start = {0}};
  for (const auto& rule : rules) {
    for (const auto& [pair, factor] : rule) {
      result.products.push_back({pair.first, pair.second, factor});
    }
    result.start.push_back(std::ssize(result.products));
  }
  return result;
}

}  // namespace pinnion::model
