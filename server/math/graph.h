// Expressions as a flat list, on which every traversal is one loop.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "server/math/expr.h"

namespace pinnion::math {

struct Vertex {
  Expr expr;
  Op op = Op::kConstant;
  std::array<int, 3> operands = {};  // Earlier vertices; Arity(op) of them count.
};

// Subexpressions that are written alike, up to the order of a sum or product, are one vertex.
struct Graph {
  std::vector<Vertex> vertices;
  std::vector<int> roots;
};

Graph Flatten(std::span<const Expr> roots);
inline Graph Flatten(const Expr& root) { return Flatten({&root, 1}); }

// The roots, built again from the leaves up: `make(vertex, a, b, c)` gets what it returned for the
// vertex's operands.
template <class Make>
std::vector<Expr> Transform(const Graph& graph, Make make) {
  std::vector<Expr> made(graph.vertices.size());
  for (size_t i = 0; i < made.size(); ++i) {
    const auto [a, b, c] = graph.vertices[i].operands;
    made[i] = make(graph.vertices[i], made[a], made[b], made[c]);
  }
  std::vector<Expr> roots;
  roots.reserve(graph.roots.size());
  for (int root : graph.roots) roots.push_back(made[root]);
  return roots;
}

}  // namespace pinnion::math
