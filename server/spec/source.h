// Where each part of a job came from, so that errors can point at it.
#pragma once

#include <string_view>

#include "absl/status/status.h"

namespace pinnion::spec {

class Source {
 public:
  // An InvalidArgument error with the file, the line, and a caret under the value at `path`
  // ("model.mlp.width", "problem.equations.0"), `offset` bytes into it. A value that the user did
  // not write is reported at its nearest parent; a spec that came without text, by its path.
  absl::Status Error(std::string_view path, std::string_view cause, int offset = 0) const;
};

}  // namespace pinnion::spec
