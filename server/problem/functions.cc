// The language's built-in names.
#include <algorithm>
#include <numbers>

#include "absl/strings/ascii.h"
#include "server/problem/mistake.h"
#include "server/problem/size_limits.h"
#include "server/problem/translator.h"

namespace pinnion::problem {
namespace {

using math::Expr;
using math::Op;

const std::map<std::string_view, Op>& Functions() {
  static const std::map<std::string_view, Op> kFunctions = {
      {"sin", Op::kSin},     {"cos", Op::kCos},     {"tan", Op::kTan},     {"asin", Op::kAsin},
      {"acos", Op::kAcos},   {"atan", Op::kAtan},   {"arcsin", Op::kAsin}, {"arccos", Op::kAcos},
      {"arctan", Op::kAtan}, {"atan2", Op::kAtan2}, {"sinh", Op::kSinh},   {"cosh", Op::kCosh},
      {"tanh", Op::kTanh},   {"sech", Op::kSech},   {"exp", Op::kExp},     {"log", Op::kLog},
      {"ln", Op::kLog},      {"sqrt", Op::kSqrt},   {"abs", Op::kAbs},     {"sign", Op::kSign},
      {"min", Op::kMin},     {"max", Op::kMax},     {"erf", Op::kErf}};
  return kFunctions;
}

void ExpectForm(const Syntax& call, size_t fewest, size_t most, std::string_view arguments) {
  if (call.primes == 0 && fewest <= call.parts.size() && call.parts.size() <= most) return;
  Refuse(call.begin, call.name, " is written ", call.name, "(", arguments, ")");
}

bool LooksPolar(const std::string& variable) {
  constexpr std::string_view kPolar[] = {"r", "rho", "ρ", "theta", "θ", "ϑ", "phi", "φ"};
  return std::ranges::find(kPolar, absl::AsciiStrToLower(variable)) != std::end(kPolar);
}

}  // namespace

std::vector<std::string> Translator::BuiltInNames() {
  std::vector<std::string> names = {"pi", "if", "sum", "diff", "laplace", "dn", "boundary"};
  for (const auto& [name, op] : Functions()) names.emplace_back(name);
  return names;
}

std::optional<Expr> Translator::BuiltIn(const Syntax& call) {
  if (call.name == "pi") {
    if (!call.IsPlainName()) Refuse(call.begin, "pi is a constant; write a product as pi*(...)");
    return std::numbers::pi;
  }
  if (call.name == "boundary") Refuse(call.begin, "`boundary` is a place: u = 0 on boundary");
  if (call.name == "if") return If(call);
  if (call.name == "sum") return Sum(call);
  if (call.name == "diff") return Diff(call);
  if (call.name == "laplace") return Laplace(call);
  if (call.name == "dn") return NormalDerivative(call);

  const auto function = Functions().find(call.name);
  if (function == Functions().end()) return std::nullopt;
  const Op op = function->second;
  if (Arity(op) == 1) {
    ExpectForm(call, 1, 1, "x");
    return Apply(op, Value(call.parts[0]));
  }
  const bool angle = op == Op::kAtan2;
  ExpectForm(call, 2, angle ? 2 : call.parts.size(), angle ? "y, x" : "a, b, ...");
  Expr result = Value(call.parts[0]);
  for (size_t k = 1; k < call.parts.size(); ++k) result = Apply(op, result, Value(call.parts[k]));
  return result;
}

Expr Translator::If(const Syntax& call) {
  ExpectForm(call, 3, 3, "test, a, b");
  const Expr test = Test(call.parts[0]);
  // In a sum, if(n = 0, 1, 1/n) must not read the branch that divides by zero.
  if (test.constant()) return Value(call.parts[test.constant() != 0 ? 1 : 2]);
  const Expr yes = Value(call.parts[1]);
  return Apply(Op::kSelect, test, yes, Value(call.parts[2]));
}

Expr Translator::Sum(const Syntax& call) {
  ExpectForm(call, 4, 4, "expression, n, first, last");
  const Syntax& index = call.parts[1];
  if (!index.IsPlainName()) Refuse(index.begin, "expected the name of the sum's index");
  CheckUnused(index.name, index.begin);
  const int first = Integer(call.parts[2], "a sum's first index");
  const int last = Integer(call.parts[3], "a sum's last index");
  if (last - first >= kMaxSumTerms) {
    Refuse(call.parts[3].begin, "this sum has ", last - first + 1, " terms, and the limit is ",
           kMaxSumTerms);
  }
  Expr total = 0;
  for (int n = first; n <= last; ++n) {
    locals_[index.name] = n;
    total = total + Value(call.parts[0]);
  }
  locals_.erase(index.name);
  return total;
}

Expr Translator::Diff(const Syntax& call) {
  ExpectForm(call, 2, 3, "expression, x) or diff(expression, x, order");
  const Syntax& in = call.parts[1];
  if (!in.IsPlainName()) Refuse(in.begin, "expected the name of a variable");
  const auto local = locals_.find(in.name);
  const int symbol = local != locals_.end() && local->second.symbol()
                         ? *local->second.symbol()
                         : scope_.VariableNamed(in.name, in.begin);
  int order = 1;
  if (call.parts.size() == 3) {
    const Syntax& times = call.parts[2];
    if (times.IsPlainName() && std::ranges::count(scope_.variables, times.name) > 0) {
      Refuse(times.begin, "write a mixed derivative as diff(diff(expression, ", in.name, "), ",
             times.name, ")");
    }
    order = Integer(times, "a derivative's order");
    if (order < 0 || order > kMaxOrder) {
      Refuse(times.begin, "a derivative's order must be from 0 to ", kMaxOrder);
    }
  }
  Expr result = Value(call.parts[0]);
  for (int k = 0; k < order; ++k) result = scope_.Differentiate(result, symbol, call.begin);
  return result;
}

Expr Translator::Laplace(const Syntax& call) {
  ExpectForm(call, 1, 1, "expression");
  const std::vector<int> space = scope_.SpaceVariables();
  if (space.empty()) Refuse(call.begin, "laplace needs a variable other than time");
  const Expr of = Value(call.parts[0]);
  Expr total = 0;
  for (int v : space) {
    if (LooksPolar(scope_.variables[v])) {
      Refuse(call.begin, "laplace is Cartesian, but ", scope_.variables[v],
             " looks like a polar variable; write the operator out, as in "
             "u_rr + u_r/r + u_thetatheta/r^2");
    }
    total = total + scope_.Differentiate(scope_.Differentiate(of, v, call.begin), v, call.begin);
  }
  return total;
}

Expr Translator::NormalDerivative(const Syntax& call) {
  ExpectForm(call, 1, 1, "expression");
  const std::vector<int> space = scope_.SpaceVariables();
  if (space.empty()) Refuse(call.begin, "dn needs a variable other than time");
  const Expr of = Value(call.parts[0]);
  Expr total = 0;
  for (int v : space) {
    const Expr normal = scope_.SymbolFor({Leaf::kNormal, v});
    total = total + normal * scope_.Differentiate(of, v, call.begin);
  }
  return total;
}

}  // namespace pinnion::problem
