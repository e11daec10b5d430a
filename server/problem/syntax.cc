#include "server/problem/syntax.h"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "server/problem/mistake.h"
#include "server/problem/size_limits.h"

namespace pinnion::problem {
namespace {

using Words = std::initializer_list<std::string_view>;

// Recursive descent, loosest operator first.
class Parser {
 public:
  explicit Parser(std::string_view line) : line_(line), tokens_(Tokenize(line)) {}

  bool Sees(Words words) const { return std::ranges::find(words, next().text) != words.end(); }
  bool Takes(Words words) {
    if (!Sees(words)) return false;
    ++at_;
    return true;
  }

  Syntax Or() { return Chain(Syntax::kOr, {"or"}, &Parser::And); }

  std::vector<Token> Names() {
    std::vector<Token> names;
    do {
      if (next().kind != Token::kName) Refuse(next().begin, "expected a name", Found());
      names.push_back(tokens_[at_++]);
    } while (Takes({",", "and"}));
    return names;
  }

  void ExpectEnd() const {
    if (next().kind == Token::kEnd) return;
    if (Sees({")"})) Refuse(next().begin, "this `)` closes nothing");
    if (Sees({","})) {
      Refuse(next().begin,
             "unexpected `,`; give each statement a line of its own, put `where` before a place, "
             "and write decimals with a point");
    }
    Refuse(next().begin, "expected the end of the line", Found());
  }

  const Token& next() const { return tokens_[at_]; }

 private:
  Syntax And() { return Chain(Syntax::kAnd, {"and"}, &Parser::Comparison); }
  Syntax Comparison() {
    return Chain(Syntax::kComparison, {"=", "!=", "<", "<=", ">", ">="}, &Parser::Sum);
  }
  Syntax Sum() { return Chain(Syntax::kSum, {"+", "-"}, &Parser::Product); }
  Syntax Product() { return Chain(Syntax::kProduct, {"*", "/"}, &Parser::Signed); }

  Syntax Chain(Syntax::Kind kind, Words signs, Syntax (Parser::*operand)()) {
    Syntax chain{.kind = kind, .begin = next().begin};
    chain.parts.push_back((this->*operand)());
    while (Sees(signs)) {
      chain.signs.push_back(tokens_[at_++]);
      chain.parts.push_back((this->*operand)());
    }
    return chain.signs.empty() ? std::move(chain.parts[0]) : Ended(std::move(chain));
  }

  // Every cycle of the grammar passes through here.
  Syntax Signed() {
    if (nesting_++ > kMaxNesting) {
      Refuse(next().begin, "this is nested more than ", kMaxNesting, " deep");
    }
    Syntax result{.kind = Syntax::kNegate, .begin = next().begin};
    if (Takes({"-"})) {
      result.parts.push_back(Signed());
    } else {
      result = Takes({"+"}) ? Signed() : Power();
    }
    --nesting_;
    return Ended(std::move(result));
  }

  Syntax Power() {
    Syntax power{.kind = Syntax::kPower, .begin = next().begin};
    power.parts.push_back(Primary());
    if (!Sees({"^"})) return std::move(power.parts[0]);
    power.signs.push_back(tokens_[at_++]);
    RefusePowerOfFunction(power.parts[0]);
    power.parts.push_back(Signed());
    return Ended(std::move(power));
  }

  Syntax Primary() {
    const Token& first = next();
    Syntax result;
    if (Takes({"("})) {
      result = Or();
      Close(first);
    } else if (first.kind == Token::kNumber) {
      result.number = tokens_[at_++].number;
    } else if (first.kind == Token::kName && !SeesKeyword()) {
      result = Name();
    } else {
      Refuse(first.begin, "expected a number, a name or `(`", Found());
    }
    result.begin = first.begin;
    result = Ended(std::move(result));
    RefuseJuxtaposition(result);
    return result;
  }

  Syntax Name() {
    Syntax name{.kind = Syntax::kName, .name = tokens_[at_++].text};
    while (next().text.starts_with('\'')) name.primes += tokens_[at_++].text.size();
    if (const Token& open = next(); Takes({"("})) {
      do {
        name.parts.push_back(Or());
      } while (Takes({","}));
      Close(open);
    }
    return name;
  }

  void Close(const Token& open) {
    if (Takes({")"})) return;
    if (next().kind == Token::kEnd) Refuse(open.begin, "this `(` is never closed");
    Refuse(next().begin, "expected `)`", Found());
  }

  // sin^2(x), seen from its exponent.
  void RefusePowerOfFunction(const Syntax& base) {
    const Words functions = {"sin", "cos", "tan", "sinh", "cosh", "tanh", "sech", "log", "ln"};
    if (!base.IsPlainName() || std::ranges::count(functions, base.name) == 0) return;
    if (next().number <= 0 || tokens_[at_ + 1].text != "(") return;
    const Token& exponent = tokens_[at_++];
    const Token& open = tokens_[at_++];
    const Syntax argument = Or();
    Close(open);
    Refuse(base.begin, "a function's power follows its argument: write ",
           Quoted(absl::StrCat(base.name, "(", argument.In(line_), ")^", exponent.text)));
  }

  // Books disagree on what 1/2x and sin 2x mean, so a product needs its sign.
  void RefuseJuxtaposition(const Syntax& left) const {
    if (next().text.starts_with('\'')) {
      Refuse(next().begin, "a prime follows a name: write y'(0), or diff(expression, x)");
    }
    if (next().kind == Token::kEnd || (next().kind == Token::kSign && !Sees({"("}))) return;
    if (SeesKeyword() || Sees({"weight"})) return;
    if (Sees({"in"}) && left.IsPlainName()) Refuse(next().begin, "write a range as 0 <= x <= 1");
    const bool units = left.kind == Syntax::kNumber && next().kind == Token::kName;
    const std::string keywords[] = {"where", "weight"};
    Refuse(next().begin, "an operator is missing before ", Quoted(next().text),
           "; write a product as ",
           Quoted(absl::StrCat(left.In(line_), "*", Sees({"("}) ? "(...)" : next().text)),
           ", a function as sin(x), and a place after `at`", units ? "; drop any units" : "",
           DidYouMean(next().text, keywords));
  }

  bool SeesKeyword() const { return Sees({"at", "on", "where", "for", "and", "or"}); }

  Syntax Ended(Syntax syntax) const {
    syntax.end = tokens_[at_ - 1].end;
    return syntax;
  }

  std::string Found() const {
    return next().kind == Token::kEnd ? ", but the line ends" : ", not " + Quoted(next().text);
  }

  std::string_view line_;
  std::vector<Token> tokens_;
  int at_ = 0;
  int nesting_ = 0;
};

}  // namespace

Statement ParseStatement(std::string_view line) {
  Parser parser(line);
  Statement statement{.body = parser.Or()};
  if (parser.Takes({"at", "on", "where", "for"})) statement.place = parser.Or();
  if (statement.place && parser.Sees({","})) {
    Refuse(parser.next().begin,
           "unexpected `,`; write two places as `x = 0 or x = 1`, one point as `x = 0 and y = 1`, "
           "and decimals with a point");
  }
  if (parser.Takes({"weight"})) statement.weight = parser.Or();
  parser.ExpectEnd();
  return statement;
}

Syntax ParseExpression(std::string_view line) {
  Parser parser(line);
  Syntax syntax = parser.Or();
  parser.ExpectEnd();
  return syntax;
}

std::optional<Periodicity> ParsePeriodicity(std::string_view line) {
  Parser parser(line);
  if (!parser.Takes({"periodic"})) return std::nullopt;
  if (!parser.Takes({"in"})) {
    Refuse(parser.next().begin, "write `periodic in x`, or `periodic in x for u, v`");
  }
  Periodicity periodicity{.variables = parser.Names()};
  if (parser.Takes({"for"})) periodicity.fields = parser.Names();
  parser.ExpectEnd();
  return periodicity;
}

const std::vector<Syntax>& Sides(const Syntax& equality, std::string_view example) {
  if (equality.kind == Syntax::kAnd || equality.kind == Syntax::kOr) {
    Refuse(equality.signs[0].begin, "give each statement a line of its own");
  }
  if (equality.kind != Syntax::kComparison) {
    Refuse(equality.end, "expected `=`, as in ", example);
  }
  for (const Token& sign : equality.signs) {
    if (sign.text != "=") Refuse(sign.begin, "expected `=`, as in ", example);
  }
  return equality.parts;
}

}  // namespace pinnion::problem
