// The grammar of a line. Names mean nothing yet.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "server/problem/token.h"

namespace pinnion::problem {

// Operators of equal precedence make one node, so a tree is only as deep as its line is nested.
struct Syntax {
  enum Kind { kNumber, kName, kNegate, kPower, kProduct, kSum, kComparison, kAnd, kOr };

  Kind kind = kNumber;
  int begin = 0;  // Bytes into the line.
  int end = 0;
  double number = 0;
  std::string name;
  int primes = 0;
  std::vector<Syntax> parts;  // Operands, or a name's arguments.
  std::vector<Token> signs;   // signs[k] stands between parts k and k + 1.

  bool IsPlainName() const { return kind == kName && primes == 0 && parts.empty(); }
  std::string_view In(std::string_view line) const { return line.substr(begin, end - begin); }
};

// BODY [at|on|where|for PLACE] [weight WEIGHT]
struct Statement {
  Syntax body;
  std::optional<Syntax> place;
  std::optional<Syntax> weight;
};

// periodic in VARIABLES [for FIELDS]
struct Periodicity {
  std::vector<Token> variables;
  std::vector<Token> fields;
};

Statement ParseStatement(std::string_view line);
// A line that is one expression or comparison and no more.
Syntax ParseExpression(std::string_view line);
// Nothing, if the line does not start with `periodic`.
std::optional<Periodicity> ParsePeriodicity(std::string_view line);

// The sides of `a = b = c`. Anything else is refused, with `example` as the form to write.
const std::vector<Syntax>& Sides(const Syntax& equality, std::string_view example);

}  // namespace pinnion::problem
