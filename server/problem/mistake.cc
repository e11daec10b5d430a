#include "server/problem/mistake.h"

#include <charconv>
#include <iterator>

#include "server/spec/nearest.h"

namespace pinnion::problem {

std::string DidYouMean(std::string_view word, std::span<const std::string> names) {
  const std::optional<std::string> nearest = spec::Nearest(word, names);
  return nearest ? absl::StrCat("; did you mean ", Quoted(*nearest), "?") : "";
}

std::string Digits(double value) {
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), value).ptr};
}

}  // namespace pinnion::problem
