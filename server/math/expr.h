// Expression graphs over numbered symbols, with symbolic derivatives. Nothing here recurses, so a
// graph may be as deep as memory allows, and nothing is shared between threads but const nodes.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "server/math/instruction.h"

namespace pinnion::math {

struct Node;

// An immutable, shared expression. Building one folds constants and drops zeros and ones.
class Expr {
 public:
  // NOLINTNEXTLINE(google-explicit-constructor): formulas read better.
  Expr(double value = 0) : value_(value) {}
  static Expr Symbol(int id);

  // The value, if no symbol remains.
  std::optional<double> constant() const {
    return node_ ? std::nullopt : std::optional<double>(value_);
  }
  // The id, if this is one symbol alone.
  std::optional<int> symbol() const;
  // Null for a constant.
  const Node* node() const { return node_.get(); }

 private:
  friend struct Node;
  friend Expr Apply(Op op, const Expr& a, const Expr& b, const Expr& c);
  explicit Expr(std::shared_ptr<const Node> node, std::nullptr_t) : node_(std::move(node)) {}

  std::shared_ptr<const Node> node_;
  double value_ = 0;
};

struct Node {
  Op op;
  int symbol;
  std::array<Expr, 3> operands;

  ~Node();
};

// Any operation with operands: Apply(Op::kSin, x), Apply(Op::kSelect, test, yes, no).
Expr Apply(Op op, const Expr& a, const Expr& b = 0, const Expr& c = 0);

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr Pow(const Expr& base, const Expr& exponent);

// The symbols in `e`, ascending.
std::vector<int> Symbols(const Expr& e);

// How many distinct operations, symbols and constants `e` has.
int Size(const Expr& e);

// The derivative of `e`, given that of each symbol.
Expr Derivative(const Expr& e, const std::function<Expr(int symbol)>& of_symbol);
Expr Partial(const Expr& e, int symbol);

// `e` with every symbol replaced at once.
Expr Substitute(const Expr& e, const std::function<Expr(int symbol)>& replacement);

}  // namespace pinnion::math
