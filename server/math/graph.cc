#include "server/math/graph.h"

#include <bit>
#include <cstdint>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace pinnion::math {
namespace {

class Flattener {
 public:
  int Add(const Expr& root) {
    std::vector<const Expr*> stack = {&root};
    while (!stack.empty()) {
      const Expr& e = *stack.back();
      if (Pending(e)) {
        if (const Expr* operand = FirstPendingOperand(*e.node())) {
          stack.push_back(operand);
          continue;
        }
        AddNode(e);
      }
      stack.pop_back();
    }
    return IndexOf(root);
  }

  std::vector<Vertex> vertices;

 private:
  bool Pending(const Expr& e) const { return e.node() && !visited_.contains(e.node()); }

  const Expr* FirstPendingOperand(const Node& node) const {
    for (const Expr& operand : node.operands) {
      if (Pending(operand)) return &operand;
    }
    return nullptr;
  }

  void AddNode(const Expr& e) {
    const Node& node = *e.node();
    Vertex vertex{e, node.op};
    for (int k = 0; k < Arity(node.op); ++k) vertex.operands[k] = IndexOf(node.operands[k]);
    visited_[&node] = Intern(std::move(vertex), node.symbol);
  }

  int IndexOf(const Expr& e) {
    return e.node() ? visited_.at(e.node()) : Intern({e}, std::bit_cast<int64_t>(*e.constant()));
  }

  int Intern(Vertex vertex, int64_t leaf) {
    auto [a, b, c] = vertex.operands;
    if ((vertex.op == Op::kAdd || vertex.op == Op::kMultiply) && a > b) std::swap(a, b);
    const auto [entry, fresh] = distinct_.try_emplace({vertex.op, a, b, c, leaf}, vertices.size());
    if (fresh) vertices.push_back(std::move(vertex));
    return entry->second;
  }

  absl::flat_hash_map<const Node*, int> visited_;
  absl::flat_hash_map<std::tuple<Op, int, int, int, int64_t>, int> distinct_;
};

}  // namespace

Graph Flatten(std::span<const Expr> roots) {
  Flattener flattener;
  Graph graph;
  for (const Expr& root : roots) graph.roots.push_back(flattener.Add(root));
  graph.vertices = std::move(flattener.vertices);
  return graph;
}

}  // namespace pinnion::math
