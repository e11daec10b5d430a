// The lists of a ProblemSpec, line by line.
#pragma once

#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "server/problem/mistake.h"
#include "server/problem/size_limits.h"

namespace pinnion::problem {

struct Line {
  std::string path;
  std::string_view text;
};

inline std::string PathOf(std::string_view key, int index) {
  return absl::StrCat("problem.", key, ".", index);
}

template <class... Words>
[[noreturn]] void RefuseAt(std::string_view path, const Words&... words) {
  Mistake mistake(0, absl::StrCat(words...));
  mistake.path = path;
  throw std::move(mistake);
}

// Calls `read` on each line of the list `key`, and places its mistakes at that line.
template <class List, class Read>
void ForEachLine(std::string_view key, const List& list, Read read) {
  if (list.size() > kMaxLines) {
    RefuseAt(PathOf(key, kMaxLines), "`", key, "` may have at most ", kMaxLines, " lines");
  }
  for (int k = 0; k < list.size(); ++k) {
    const Line line{PathOf(key, k), list[k]};
    Within(line.path, [&] { read(line); });
  }
}

}  // namespace pinnion::problem
