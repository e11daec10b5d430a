#include <numbers>

#include "server/math/expr.h"
#include "server/math/graph.h"

namespace pinnion::math {
namespace {

bool IsZero(const Expr& e) { return e.constant() == 0; }

// The chain rule's product. Where `inner` selects a zero the product is zero even if `outer` is
// infinite, as it is wherever sqrt(max(x, 0)) is flat.
Expr Chain(const Expr& outer, const Expr& inner) {
  if (inner.node() && inner.node()->op == Op::kSelect) {
    const auto& [test, yes, no] = inner.node()->operands;
    if (IsZero(yes) || IsZero(no)) return Apply(Op::kSelect, test, outer * yes, outer * no);
  }
  return outer * inner;
}

// f'(a), where y = f(a).
Expr Slope(Op f, const Expr& a, const Expr& y) {
  switch (f) {
    case Op::kNegate:
      return -1;
    case Op::kSin:
      return Apply(Op::kCos, a);
    case Op::kCos:
      return -Apply(Op::kSin, a);
    case Op::kTan:
      return 1 + Pow(y, 2);
    case Op::kAsin:
      return Pow((1 - a) * (1 + a), -0.5);
    case Op::kAcos:
      return -Pow((1 - a) * (1 + a), -0.5);
    case Op::kAtan:
      return 1 / (1 + Pow(a, 2));
    case Op::kSinh:
      return Apply(Op::kCosh, a);
    case Op::kCosh:
      return Apply(Op::kSinh, a);
    case Op::kTanh:  // 1 - y^2 has no digits left in the tails.
      return Pow(Apply(Op::kSech, a), 2);
    case Op::kSech:
      return -(y * Apply(Op::kTanh, a));
    case Op::kExp:
      return y;
    case Op::kLog:
      return 1 / a;
    case Op::kSqrt:
      return 0.5 / y;
    case Op::kAbs:
      return Apply(Op::kSign, a);
    case Op::kErf:
      return 2 * std::numbers::inv_sqrtpi * Apply(Op::kExp, -Pow(a, 2));
    default:  // sign and the comparisons are flat.
      return 0;
  }
}

Expr PowerRule(const Expr& y, const Expr& a, const Expr& b, const Expr& da, const Expr& db) {
  Expr by_base = Chain(b * Pow(a, b - 1), da);
  if (IsZero(db)) return by_base;
  // 0^b is flat in b, though log(0) is infinite.
  return by_base + db * Apply(Op::kSelect, Apply(Op::kEqual, a, 0), 0, y * Apply(Op::kLog, a));
}

// The derivative of the operation `y`, given those of its operands.
Expr Rule(const Expr& y, const Expr& da, const Expr& db, const Expr& dc) {
  const Op op = y.node()->op;
  const auto& [a, b, c] = y.node()->operands;
  if (op == Op::kSelect) return Apply(Op::kSelect, a, db, dc);
  if (IsZero(da) && (Arity(op) == 1 || IsZero(db))) return 0;
  switch (op) {
    case Op::kAdd:
      return da + db;
    case Op::kSubtract:
      return da - db;
    case Op::kMultiply:
      return da * b + a * db;
    case Op::kDivide:
      return (da - y * db) / b;
    case Op::kPower:
      return PowerRule(y, a, b, da, db);
    case Op::kAtan2:
      return (da * b - a * db) / (Pow(a, 2) + Pow(b, 2));
    case Op::kMin:
      return Apply(Op::kSelect, Apply(Op::kLess, a, b), da, db);
    case Op::kMax:
      return Apply(Op::kSelect, Apply(Op::kLess, b, a), da, db);
    default:
      return Chain(Slope(op, a, y), da);
  }
}

}  // namespace

Expr Derivative(const Expr& e, const std::function<Expr(int symbol)>& of_symbol) {
  return Transform(Flatten(e), [&](const Vertex& v, const Expr& a, const Expr& b, const Expr& c) {
    if (v.op == Op::kConstant) return Expr(0);
    return v.op == Op::kSymbol ? of_symbol(*v.expr.symbol()) : Rule(v.expr, a, b, c);
  })[0];
}

Expr Partial(const Expr& e, int symbol) {
  return Derivative(e, [symbol](int other) { return Expr(other == symbol ? 1 : 0); });
}

}  // namespace pinnion::math
