// The user's own names: definitions, derivatives by subscript or prime, and calls.
#include <algorithm>
#include <utility>

#include "absl/strings/str_join.h"
#include "server/problem/mistake.h"
#include "server/problem/translator.h"

namespace pinnion::problem {
namespace {

using math::Expr;

// The variables that "xxy" spells, longest name first; none if it spells something else.
std::vector<int> Spell(std::string_view subscript, const std::vector<std::string>& variables) {
  std::vector<int> spelled;
  while (!subscript.empty()) {
    size_t longest = 0;
    spelled.push_back(0);
    for (int v = 0; v < variables.size(); ++v) {
      if (variables[v].size() <= longest || !subscript.starts_with(variables[v])) continue;
      longest = variables[v].size();
      spelled.back() = v;
    }
    if (longest == 0) return {};
    subscript.remove_prefix(longest);
    if (subscript.size() > 1 && subscript[0] == '_') subscript.remove_prefix(1);
  }
  return spelled;
}

// What to write for a name that other notations have.
std::string_view Advice(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kAdvice = {
      {"e", "write exp(x) for e^x, or define e"},
      {"i", "numbers are real: give the real and imaginary parts an unknown each"},
      {"inf", "every number and range must be finite"},
      {"infinity", "every number and range must be finite"},
      {"pow", "write a^b"},
      {"log10", "write log(x)/log(10)"},
      {"cot", "write 1/tan(x)"},
      {"sec", "write 1/cos(x)"},
      {"csc", "write 1/sin(x)"},
      {"erfc", "write 1 - erf(x)"},
      {"heaviside", "write if(x < 0, 0, 1)"},
      {"grad", "write each derivative: u_x, u_y"},
      {"div", "write each derivative: u_x + v_y"}};
  const auto found = kAdvice.find(name);
  return found == kAdvice.end() ? "" : found->second;
}

// "u(x, t)"
std::string CallForm(const Scope& scope, const Meaning& meaning, std::string_view name) {
  const auto parameter = [&](std::string* out, int symbol) {
    *out += symbol < scope.variables.size() ? scope.variables[symbol] : "...";
  };
  return absl::StrCat(name, "(", absl::StrJoin(meaning.parameters, ", ", parameter), ")");
}

// How many arguments a call needs: the problem's parameters, which come last, may be left out.
size_t FewestArguments(const Scope& scope, const Meaning& meaning) {
  size_t count = meaning.parameters.size();
  while (count > 1 && scope.IsParameter(meaning.parameters[count - 1])) --count;
  return count;
}

}  // namespace

bool Translator::IsDeclared(std::string_view name) const {
  return scope_.names.contains(name) || unread_.contains(name);
}

void Translator::CheckUnused(const std::string& name, int offset) const {
  static const std::vector<std::string> kBuiltIn = BuiltInNames();
  if (std::ranges::count(kBuiltIn, name) > 0 || name == "periodic") {
    Refuse(offset, Quoted(name), " is built in; choose another name");
  }
  if (IsDeclared(name) || locals_.contains(name)) {
    Refuse(offset, Quoted(name), " is declared already; choose another name");
  }
}

void Translator::Define(Definition definition) {
  const std::string name = definition.head.name;
  CheckUnused(name, definition.head.begin);
  unread_.emplace(name, std::move(definition));
}

const Meaning* Translator::Find(std::string_view name, int offset) {
  if (const auto known = scope_.names.find(name); known != scope_.names.end()) {
    return &known->second;
  }
  const auto unread = unread_.find(name);
  if (unread == unread_.end()) return nullptr;
  if (const auto cycle = std::ranges::find(reading_, name); cycle != reading_.end()) {
    Refuse(offset, Quoted(name),
           " is defined by itself: ", absl::StrJoin(cycle, reading_.end(), " uses "), " uses ",
           name);
  }
  reading_.emplace_back(name);
  auto outer = std::exchange(locals_, {});
  Meaning meaning = Within(unread->second.path, [&] { return Read(unread->second); });
  locals_ = std::move(outer);
  reading_.pop_back();
  return &scope_.names.emplace(name, std::move(meaning)).first->second;
}

Meaning Translator::Read(const Definition& definition) {
  if (definition.read) return definition.read();
  const std::vector<Syntax>& parameters = definition.head.parts;
  Meaning meaning{.kind = parameters.empty() ? Meaning::kShorthand : Meaning::kFunction};
  for (int v = 0; parameters.empty() && v < scope_.variables.size(); ++v) {
    meaning.parameters.push_back(v);
  }
  for (const Syntax& parameter : parameters) {
    if (!parameter.IsPlainName()) Refuse(parameter.begin, "expected a name, as in f(s) = s^2");
    if (locals_.contains(parameter.name)) Refuse(parameter.begin, "this parameter is repeated");
    if (!IsDeclared(parameter.name)) CheckUnused(parameter.name, parameter.begin);
    // A variable keeps its symbol, so that a call replaces it in other definitions too.
    const bool variable = std::ranges::count(scope_.variables, parameter.name) > 0;
    const Expr symbol = variable ? scope_.names.at(parameter.name).value : scope_.NewArgument();
    locals_[parameter.name] = symbol;
    meaning.parameters.push_back(*symbol.symbol());
  }
  meaning.value = Value(definition.body);
  scope_.Measure(meaning.value, definition.body.begin);
  return meaning;
}

Expr Translator::Name(const Syntax& name) {
  Meaning meaning;
  if (const auto local = locals_.find(name.name); local != locals_.end()) {
    meaning.value = local->second;
  } else if (const Meaning* declared = Find(name.name, name.begin)) {
    meaning = *declared;
  } else if (std::optional<Expr> value = BuiltIn(name)) {
    return *std::move(value);
  } else {
    meaning = Subscripted(name);
  }

  const bool fixed = meaning.kind == Meaning::kVariable || meaning.kind == Meaning::kConstant ||
                     (meaning.kind == Meaning::kShorthand && meaning.value.constant());
  if (name.primes > 0) {
    if (fixed) Refuse(name.begin, Quoted(name.name), " is not a function, so it takes no prime");
    if (FewestArguments(scope_, meaning) != 1) {
      Refuse(name.begin, "a prime needs a function of one variable; name the variable: ", name.name,
             "_", scope_.variables[0]);
    }
    for (int k = 0; k < name.primes; ++k) {
      meaning.value = scope_.Differentiate(meaning.value, meaning.parameters[0], name.begin);
    }
  }
  if (name.parts.empty()) {
    const auto is_parameter = [&](int symbol) { return symbol >= scope_.variables.size(); };
    if (std::ranges::any_of(meaning.parameters, is_parameter)) {
      Refuse(name.begin, "this function is written ", CallForm(scope_, meaning, name.name));
    }
    return meaning.value;
  }
  // x_max(1 - x) would be x_max, in silence.
  if (fixed) {
    Refuse(name.begin, Quoted(name.name), " is not a function; write a product as ", name.name,
           "*(...)");
  }
  return Call(meaning, name);
}

Meaning Translator::Subscripted(const Syntax& name) {
  const std::string_view text = name.name;
  // A name starts with a letter, so an underscore is never first.
  for (size_t cut = text.rfind('_'); cut != text.npos; cut = text.rfind('_', cut - 1)) {
    const std::string_view base = text.substr(0, cut);
    if (locals_.contains(base) && std::ranges::count(scope_.variables, base) == 0) {
      Refuse(name.begin, "a parameter or an index, such as ", base, ", takes no subscript");
    }
    if (!IsDeclared(base)) continue;
    const std::vector<int> variables = Spell(text.substr(cut + 1), scope_.variables);
    if (variables.empty()) continue;
    Meaning meaning = *Find(base, name.begin);
    if (meaning.kind == Meaning::kVariable || meaning.kind == Meaning::kConstant ||
        meaning.value.constant()) {
      Refuse(name.begin, Quoted(text), " is not declared, and is no derivative since ", base,
             " is a ", meaning.kind == Meaning::kVariable ? "variable" : "constant");
    }
    for (int v : variables) {
      if (meaning.kind == Meaning::kUnknown && std::ranges::count(meaning.parameters, v) == 0) {
        Refuse(name.begin, CallForm(scope_, meaning, base), " does not depend on ",
               scope_.variables[v]);
      }
      meaning.value = scope_.Differentiate(meaning.value, v, name.begin);
    }
    // A derivative may be constant, and s_x(0) is a call all the same.
    if (meaning.kind == Meaning::kShorthand && meaning.value.constant()) {
      meaning.kind = Meaning::kFunction;
    }
    return meaning;
  }
  RefuseUnknownName(name);
}

Expr Translator::Call(const Meaning& meaning, const Syntax& call) {
  const std::string form = CallForm(scope_, meaning, call.name);
  const std::string product = call.parts.size() == 1 && meaning.kind != Meaning::kFunction
                                  ? absl::StrCat("; write a product as ", call.name, "*(...)")
                                  : "";
  if (call.parts.size() < FewestArguments(scope_, meaning) ||
      call.parts.size() > meaning.parameters.size()) {
    Refuse(call.begin, "expected the arguments ", form, product);
  }
  const int variables = scope_.variables.size();
  const bool has_field = scope_.Has(meaning.value, Leaf::kField, call.begin);
  std::map<int, Expr> arguments;
  for (size_t k = 0; k < call.parts.size(); ++k) {
    const int symbol = meaning.parameters[k];
    const Expr& argument = arguments[symbol] = Value(call.parts[k]);
    const bool any = meaning.kind == Meaning::kFunction && (symbol >= variables || !has_field);
    if (!any && !argument.constant() && argument.symbol() != symbol) {
      Refuse(call.parts[k].begin, "this argument of ", form, " must be ", scope_.variables[symbol],
             " or a constant", product);
    }
  }
  return scope_.Rewrite(meaning.value, call.begin, [&](Leaf leaf) {
    for (const auto& [v, argument] : arguments) {
      if (leaf.kind != Leaf::kField || v >= variables) break;
      if (!scope_.DependsOn(leaf, v) || leaf.site[v]) continue;
      leaf.site[v] = argument.constant();
      leaf.free[v] = !leaf.site[v];
    }
    const Expr symbol = scope_.SymbolFor(leaf);
    const auto argument = arguments.find(*symbol.symbol());
    return argument == arguments.end() ? symbol : argument->second;
  });
}

void Translator::RefuseUnknownName(const Syntax& name) const {
  const std::string_view text = name.name;
  const std::string unknown = "unknown name " + Quoted(text);
  if (const std::string_view advice = Advice(text); !advice.empty()) {
    Refuse(name.begin, unknown, "; ", advice);
  }
  std::vector<std::string> names;
  names.reserve(scope_.names.size() + unread_.size() + locals_.size());
  for (const auto& [declared, meaning] : scope_.names) names.push_back(declared);
  for (const auto& [declared, definition] : unread_) names.push_back(declared);
  for (const auto& [local, value] : locals_) names.push_back(local);

  for (const Field& field : scope_.fields) {
    const std::string& u = field.name;
    if (text == "Δ" + u) Refuse(name.begin, unknown, "; write laplace(", u, ")");
    if (text == "d" + u || text == "d2" + u || text == "d") {
      const std::string& x = scope_.variables[0];
      Refuse(name.begin, unknown, "; write a derivative in ", x, " as ", u, "_", x, " or diff(", u,
             ", ", x, ")", scope_.variables.size() > 1 ? ", and likewise in another variable" : "");
    }
    if (text.starts_with(u + "_")) {
      Refuse(name.begin, unknown, "; a derivative's subscript is made of the variables (",
             absl::StrJoin(scope_.variables, ", "), ")", DidYouMean(text, names));
    }
    if (text.starts_with(u) && !Spell(text.substr(u.size()), scope_.variables).empty()) {
      Refuse(name.begin, unknown, "; did you mean `", u, "_", text.substr(u.size()), "`?");
    }
  }
  const std::vector<std::string> built_in = BuiltInNames();
  std::vector<std::string> all = names;
  all.insert(all.end(), built_in.begin(), built_in.end());
  names.insert(names.end(), {"pi", "π"});
  for (const std::string& first : names) {
    if (!text.starts_with(first)) continue;
    const std::string_view second = text.substr(first.size());
    if (std::ranges::count(all, second) > 0 || second == "π") {
      Refuse(name.begin, unknown, "; write a product as ", first, "*", second);
    }
  }
  // In a misspelt derivative, it is the part before the subscript that is near a name.
  const size_t cut = text.rfind('_');
  std::string hint = DidYouMean(text, all);
  if (hint.empty() && cut != text.npos) hint = DidYouMean(text.substr(0, cut), names);
  Refuse(name.begin, unknown,
         hint.empty() ? "; declare it under `define`, `unknowns` or `domain`" : hint);
}

}  // namespace pinnion::problem
