#include "server/problem/translator.h"

#include <cmath>

#include "server/problem/mistake.h"
#include "server/problem/size_limits.h"

namespace pinnion::problem {
namespace {

using math::Expr;
using math::Op;

Expr Finite(Expr e, int offset) {
  const double value = e.constant().value_or(0);
  if (std::isnan(value)) Refuse(offset, "this has no real value");
  if (std::isinf(value)) Refuse(offset, "this is infinite, or too large for float64");
  return e;
}

Expr Compare(const Expr& a, std::string_view sign, const Expr& b) {
  if (sign == "=") return Apply(Op::kEqual, a, b);
  if (sign == "!=") return 1 - Apply(Op::kEqual, a, b);
  const Op op = sign.ends_with('=') ? Op::kLessEqual : Op::kLess;
  return sign[0] == '<' ? Apply(op, a, b) : Apply(op, b, a);
}

}  // namespace

Expr Translator::Value(const Syntax& syntax) {
  scope_.Spend(1, syntax.begin);
  if (++depth_ > kMaxDepth) {
    Refuse(syntax.begin, "definitions are nested more than ", kMaxDepth,
           " levels deep here; put each line of `define` after those that it uses");
  }
  Expr value;
  switch (syntax.kind) {
    case Syntax::kNumber:
      value = syntax.number;
      break;
    case Syntax::kName:
      value = Finite(Name(syntax), syntax.begin);
      break;
    case Syntax::kNegate:
      value = -Value(syntax.parts[0]);
      break;
    case Syntax::kPower:
    case Syntax::kProduct:
    case Syntax::kSum:
      value = Arithmetic(syntax);
      break;
    default:
      Refuse(syntax.signs[0].begin, "a test is not a number; write if(test, 1, 0)");
  }
  --depth_;
  return value;
}

Expr Translator::Arithmetic(const Syntax& chain) {
  static const std::map<std::string_view, Op> kOperators = {{"+", Op::kAdd},
                                                            {"-", Op::kSubtract},
                                                            {"*", Op::kMultiply},
                                                            {"/", Op::kDivide},
                                                            {"^", Op::kPower}};
  Expr result = Value(chain.parts[0]);
  for (size_t k = 0; k < chain.signs.size(); ++k) {
    const Token& sign = chain.signs[k];
    const Expr operand = Value(chain.parts[k + 1]);
    if (sign.text == "/" && operand.constant() == 0) Refuse(sign.begin, "this divides by zero");
    result = Finite(Apply(kOperators.at(sign.text), result, operand), sign.begin);
  }
  return result;
}

Expr Translator::Test(const Syntax& syntax) {
  if (syntax.kind < Syntax::kComparison) Refuse(syntax.begin, "expected a test, such as x < 0.5");
  ++depth_;
  Expr result = syntax.kind == Syntax::kOr ? 0 : 1;
  if (syntax.kind == Syntax::kComparison) {
    Expr left = Value(syntax.parts[0]);
    for (size_t k = 0; k < syntax.signs.size(); ++k) {
      const Expr right = Value(syntax.parts[k + 1]);
      result = result * Compare(left, syntax.signs[k].text, right);
      left = right;
    }
  } else {
    for (const Syntax& part : syntax.parts) {
      result = syntax.kind == Syntax::kAnd ? result * Test(part)
                                           : Apply(Op::kSelect, result, 1, Test(part));
    }
  }
  --depth_;
  return result;
}

double Translator::Constant(const Syntax& syntax, std::string_view what) {
  const std::optional<double> value = Value(syntax).constant();
  if (!value) Refuse(syntax.begin, what, " must be a constant");
  return *value;
}

int Translator::Integer(const Syntax& syntax, std::string_view what) {
  const double value = Constant(syntax, what);
  if (value != std::round(value) || std::abs(value) > 1e9) {
    Refuse(syntax.begin, what, " must be a whole number of at most nine digits, not ",
           Digits(value));
  }
  return static_cast<int>(value);
}

}  // namespace pinnion::problem
