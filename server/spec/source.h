// Where each part of a job came from, so that errors can point at it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "server/spec/text.h"

namespace pinnion::spec {

struct Place {
  std::shared_ptr<const Text> text;
  size_t begin = 0;
  // The YAML scalar at `begin`, without its quotes, escapes and folds. Empty if the text is the
  // value byte for byte.
  std::string scalar;
  int lead = 0;  // Bytes at the start of the value that the text lacks.
};

class Source {
 public:
  Source() = default;
  explicit Source(std::string_view file_name) : file_name_(file_name) {}

  // An InvalidArgument error with the file, the line, and a caret under the value at `path`
  // ("model.mlp.width", "problem.equations.0"), `offset` bytes into it. A value that the user did
  // not write is reported at its nearest parent; a spec that came without text, by its path.
  absl::Status Error(std::string_view path, std::string_view cause, int offset = 0) const;

  // Says where the value at `path` was written, and forgets the parts of the one it replaces.
  void Record(const std::string& path, Place place);

 private:
  std::string file_name_;
  std::map<std::string, Place, std::less<>> places_;
};

// "model" and "mlp" give "model.mlp". The job's own path is empty.
std::string Join(std::string_view path, std::string_view key);

}  // namespace pinnion::spec
