// A fault in the user's text. Within this folder it is thrown, since it always ends the reading;
// the functions of build.h return it as a status.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/spec/text.h"

namespace pinnion::problem {

using spec::Quoted;

struct Mistake : std::exception {
  Mistake(int at, std::string why) : offset(at), cause(std::move(why)) {}

  std::string path;  // Of the line, as spec::Source knows it.
  int offset;        // Bytes into the line.
  std::string cause;
};

template <class... Words>
[[noreturn]] void Refuse(int offset, const Words&... words) {
  throw Mistake(offset, absl::StrCat(words...));
}

// Calls `read`, and places at `path` any mistake that has no place yet.
template <class Read>
auto Within(std::string_view path, Read read) {
  try {
    return read();
  } catch (Mistake& mistake) {
    if (mistake.path.empty()) mistake.path = path;
    throw;
  }
}

// "; did you mean 'NAME'?", or nothing if no name is near.
std::string DidYouMean(std::string_view word, std::span<const std::string> names);

// The shortest digits that read back as `value`.
std::string Digits(double value);

}  // namespace pinnion::problem
