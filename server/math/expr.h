// Expression graphs over numbered symbols, with symbolic derivatives.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

namespace pinnion::math {

struct Node;

// An immutable, shared expression. Building one folds constants and drops zeros and ones.
class Expr {
 public:
  Expr(double value = 0);  // NOLINT(google-explicit-constructor): formulas read better.
  static Expr Symbol(int id);

  // The value, if no symbol remains.
  std::optional<double> constant() const;

 private:
  std::shared_ptr<const Node> node_;
};

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);

// The symbols in `e`, ascending.
std::vector<int> Symbols(const Expr& e);

// The derivative of `e`, given that of each symbol.
Expr Derivative(const Expr& e, const std::function<Expr(int symbol)>& of_symbol);
Expr Partial(const Expr& e, int symbol);

// `e` with every symbol replaced at once.
Expr Substitute(const Expr& e, const std::function<Expr(int symbol)>& replacement);

}  // namespace pinnion::math
