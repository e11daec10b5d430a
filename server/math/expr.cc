#include "server/math/expr.h"

#include <algorithm>
#include <utility>

#include "server/math/graph.h"

namespace pinnion::math {
namespace {

bool Is(const Expr& e, double value) { return e.constant() == value; }

bool Same(const Expr& a, const Expr& b) {
  return a.node() == b.node() && a.constant() == b.constant();
}

// The tape's own evaluator folds, so a constant has the value that it would have had at run time.
double Fold(Op op, const Expr& a, const Expr& b, const Expr& c) {
  double registers[] = {a.constant().value_or(0), b.constant().value_or(0),
                        c.constant().value_or(0)};
  const Instruction step{.op = op, .out = 0, .a = 0, .b = 1, .c = 2};
  Run<1>(&step, 1, registers, 1);
  return registers[0];
}

std::optional<Expr> Simplify(Op op, const Expr& a, const Expr& b, const Expr& c) {
  switch (op) {
    case Op::kCopy:
      return a;
    case Op::kNegate:
      if (a.node()->op == Op::kNegate) return a.node()->operands[0];
      break;
    case Op::kAdd:
      if (Is(a, 0)) return b;
      if (Is(b, 0)) return a;
      break;
    case Op::kSubtract:
      if (Is(a, 0)) return -b;
      if (Is(b, 0)) return a;
      if (Same(a, b)) return 0;
      break;
    case Op::kMultiply:
      if (Is(a, 0) || Is(b, 0)) return 0;
      if (Is(a, 1)) return b;
      if (Is(b, 1)) return a;
      if (Is(a, -1)) return -b;
      if (Is(b, -1)) return -a;
      break;
    case Op::kDivide:
      if (Is(a, 0) || Is(b, 1)) return a;
      break;
    case Op::kPower:
      if (Is(b, 0) || Is(a, 1)) return 1;
      if (Is(b, 1)) return a;
      break;
    case Op::kSelect:
      if (a.constant()) return Is(a, 0) ? c : b;
      if (Same(b, c)) return b;
      break;
    default:
      break;
  }
  return std::nullopt;
}

}  // namespace

// The outermost destructor releases the descendants in a loop: nested calls would overflow the
// stack on a long chain.
Node::~Node() {
  thread_local std::vector<std::shared_ptr<const Node>>* outermost = nullptr;
  std::vector<std::shared_ptr<const Node>> released;
  for (Expr& operand : operands) {
    if (operand.node_) (outermost ? *outermost : released).push_back(std::move(operand.node_));
  }
  if (outermost) return;
  outermost = &released;
  while (!released.empty()) {
    const std::shared_ptr<const Node> last = std::move(released.back());
    released.pop_back();
  }
  outermost = nullptr;
}

Expr Expr::Symbol(int id) { return Expr(std::make_shared<Node>(Op::kSymbol, id), nullptr); }

std::optional<int> Expr::symbol() const {
  return node_ && node_->op == Op::kSymbol ? std::optional(node_->symbol) : std::nullopt;
}

Expr Apply(Op op, const Expr& a, const Expr& b, const Expr& c) {
  std::array<Expr, 3> operands = {a, Arity(op) > 1 ? b : 0, Arity(op) > 2 ? c : 0};
  if (std::ranges::none_of(operands, &Expr::node)) return Fold(op, a, b, c);
  if (std::optional<Expr> simpler = Simplify(op, a, b, c)) return *std::move(simpler);
  return Expr(std::make_shared<Node>(op, 0, std::move(operands)), nullptr);
}

Expr operator+(const Expr& a, const Expr& b) { return Apply(Op::kAdd, a, b); }
Expr operator-(const Expr& a, const Expr& b) { return Apply(Op::kSubtract, a, b); }
Expr operator*(const Expr& a, const Expr& b) { return Apply(Op::kMultiply, a, b); }
Expr operator/(const Expr& a, const Expr& b) { return Apply(Op::kDivide, a, b); }
Expr operator-(const Expr& a) { return Apply(Op::kNegate, a); }
Expr Pow(const Expr& base, const Expr& exponent) { return Apply(Op::kPower, base, exponent); }

std::vector<int> Symbols(const Expr& e) {
  std::vector<int> symbols;
  for (const Vertex& vertex : Flatten(e).vertices) {
    if (vertex.op == Op::kSymbol) symbols.push_back(*vertex.expr.symbol());
  }
  std::ranges::sort(symbols);
  return symbols;
}

int Size(const Expr& e) { return Flatten(e).vertices.size(); }

Expr Substitute(const Expr& e, const std::function<Expr(int symbol)>& replacement) {
  return Transform(Flatten(e), [&](const Vertex& v, const Expr& a, const Expr& b, const Expr& c) {
    if (v.op == Op::kConstant) return v.expr;
    return v.op == Op::kSymbol ? replacement(*v.expr.symbol()) : Apply(v.op, a, b, c);
  })[0];
}

}  // namespace pinnion::math
