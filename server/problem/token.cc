#include "server/problem/token.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <span>

#include "absl/strings/ascii.h"
#include "server/problem/mistake.h"
#include "server/problem/size_limits.h"

namespace pinnion::problem {
namespace {

struct Spelling {
  std::string_view written;
  std::string_view meant;
};

// A longer spelling comes before its prefix.
constexpr Spelling kSigns[] = {
    {"**", "^"}, {"<=", "<="}, {">=", ">="}, {"==", "="}, {"!=", "!="}, {"+", "+"},  {"-", "-"},
    {"*", "*"},  {"/", "/"},   {"^", "^"},   {"(", "("},  {")", ")"},   {",", ","},  {"=", "="},
    {"<", "<"},  {">", ">"},   {"'", "'"},   {"−", "-"},  {"–", "-"},   {"×", "*"},  {"·", "*"},
    {"⋅", "*"},  {"∗", "*"},   {"÷", "/"},   {"∕", "/"},  {"≤", "<="},  {"⩽", "<="}, {"≥", ">="},
    {"⩾", ">="}, {"≠", "!="},  {"′", "'"},   {"’", "'"},  {"″", "''"},  {"‴", "'''"}};

constexpr Spelling kSpaces[] = {{" "},      {"\t"},     {"\n"},     {"\r"},
                                {"\u00a0"}, {"\u2002"}, {"\u2003"}, {"\u2009"},
                                {"\u200a"}, {"\u200b"}, {"\u202f"}};

constexpr Spelling kSuperscripts[] = {{"⁰", "0"}, {"¹", "1"}, {"²", "2"}, {"³", "3"},
                                      {"⁴", "4"}, {"⁵", "5"}, {"⁶", "6"}, {"⁷", "7"},
                                      {"⁸", "8"}, {"⁹", "9"}, {"⁻", "-"}};

constexpr Spelling kSubscripts[] = {{"₀", "0"}, {"₁", "1"}, {"₂", "2"}, {"₃", "3"}, {"₄", "4"},
                                    {"₅", "5"}, {"₆", "6"}, {"₇", "7"}, {"₈", "8"}, {"₉", "9"}};

// The micro and ohm signs, and the second forms of Greek letters, look like the letters themselves.
constexpr Spelling kLookalikes[] = {
    {"\u00b5", "μ"}, {"\u2126", "Ω"}, {"ϵ", "ε"}, {"ϕ", "φ"}, {"ℏ", "ħ"}};

constexpr Spelling kAdvice[] = {{"∂", "write a derivative as u_x or diff(u, x)"},
                                {"∇", "write laplace(u), or each derivative: u_x, u_y"},
                                {"∆", "write laplace(u)"},
                                {"√", "write sqrt(x)"},
                                {"∑", "write sum(expression, n, first, last)"},
                                {"∞", "every number and range must be finite"},
                                {"∈", "write a range as 0 <= x <= 1"},
                                {"[", "group with ( ), and write a range as 0 <= x <= 1"},
                                {"{", "group with ( ), and write a derivative as u_xx"},
                                {"|", "write abs(x), or join places with `or`"},
                                {"&", "write `and`"},
                                {"\\", "write plain text, not LaTeX: sin(pi*x)"},
                                {"\"", "write a second derivative with two single quotes: y''"},
                                {";", "give each statement a line of its own"},
                                {"!", "there is no factorial; `not equal` is !="}};

constexpr std::string_view kModules[] = {"np", "numpy", "jnp", "math", "Math",
                                         "sp", "sympy", "tf",  "torch"};

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view line) : line_(line) {}

  std::vector<Token> Run() {
    while (true) {
      while (Take(kSpaces)) continue;
      begin_ = at_;
      if (rest().empty()) break;
      if (!ReadNumber() && !ReadName() && !ReadSign() && !ReadSuperscript()) RefuseCharacter();
    }
    Emit(Token::kEnd, "");
    return std::move(tokens_);
  }

 private:
  std::string_view rest() const { return line_.substr(at_); }

  void Emit(Token::Kind kind, std::string_view text, double number = 0) {
    tokens_.push_back({kind, std::string(text), number, begin_, at_});
  }

  std::optional<std::string_view> Take(std::span<const Spelling> spellings) {
    for (const auto& [written, meant] : spellings) {
      if (!rest().starts_with(written)) continue;
      at_ += written.size();
      return meant;
    }
    return std::nullopt;
  }

  // Emits the number that `text` starts with, and returns its length.
  int EmitNumber(std::string_view text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const std::string_view digits = text.substr(0, end - text.data());
    if (digits.empty()) Refuse(begin_, "expected a number here");
    if (error != std::errc()) Refuse(begin_, Quoted(digits), " is outside the range of float64");
    Emit(Token::kNumber, digits, value);
    return digits.size();
  }

  bool ReadNumber() {
    if (!absl::ascii_isdigit(rest()[0]) && rest()[0] != '.') return false;
    at_ += EmitNumber(rest());
    tokens_.back().end = at_;
    return true;
  }

  std::optional<std::string_view> TakeLetter() {
    if (const auto letter = Take(kLookalikes)) return letter;
    if (rest().empty()) return std::nullopt;
    std::string_view letter = rest().substr(0, 1);
    if (!absl::ascii_isalpha(letter[0])) {
      // UTF-8 sorts as code points do: these are the accented Latin and the Greek letters.
      letter = rest().substr(0, 2);
      const bool in_range = (letter >= "À" && letter <= "ž" && letter != "×" && letter != "÷") ||
                            (letter >= "Α" && letter <= "ϖ");
      if (!in_range || letter.size() < 2 || (letter[1] & 0xc0) != 0x80) return std::nullopt;
    }
    at_ += letter.size();
    return letter;
  }

  std::optional<std::string_view> TakeNamePart() {
    if (const auto letter = TakeLetter()) return letter;
    if (rest().empty() || (!absl::ascii_isdigit(rest()[0]) && rest()[0] != '_')) {
      return Take(kSubscripts);
    }
    return line_.substr(at_++, 1);
  }

  bool ReadName() {
    std::string name;
    for (auto part = TakeLetter(); part; part = TakeNamePart()) name += *part;
    if (name.empty()) return false;
    if (rest().starts_with('.') && std::ranges::count(kModules, name) > 0) {
      Refuse(begin_, "functions and pi need no module; drop ", Quoted(name + "."));
    }
    Emit(Token::kName, name == "π" ? "pi" : name);
    return true;
  }

  bool ReadSign() {
    const auto sign = Take(kSigns);
    if (sign) Emit(Token::kSign, *sign);
    return sign.has_value();
  }

  bool ReadSuperscript() {
    std::string exponent;
    while (const auto digit = Take(kSuperscripts)) exponent += *digit;
    if (exponent.empty()) return false;
    Emit(Token::kSign, "^");
    if (EmitNumber(exponent) < exponent.size()) Refuse(begin_, "write this exponent with ^( )");
    return true;
  }

  [[noreturn]] void RefuseCharacter() {
    size_t size = 1;
    while (size < rest().size() && (rest()[size] & 0xc0) == 0x80) ++size;
    const std::string character = Quoted(rest().substr(0, size));
    const auto advice = Take(kAdvice);
    Refuse(begin_, "unexpected character ", character, advice ? "; " : "", advice.value_or(""));
  }

  std::string_view line_;
  int begin_ = 0;  // Of the token being read.
  int at_ = 0;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> Tokenize(std::string_view line) {
  if (line.size() > kMaxLineBytes) {
    Refuse(0, "this line has ", line.size(), " bytes, and the limit is ", kMaxLineBytes,
           "; name its parts under `define`");
  }
  return Tokenizer(line).Run();
}

}  // namespace pinnion::problem
