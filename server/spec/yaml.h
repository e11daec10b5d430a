// YAML as an untyped tree that keeps positions, repeated keys and how each scalar was written.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "server/spec/text.h"

namespace pinnion::spec {

// These hold with every alias written out.
inline constexpr size_t kMostBytes = 1 << 20;
inline constexpr size_t kMostValues = 50'000;
inline constexpr size_t kMostNesting = 32;

struct Node {
  enum Kind {
    kMissing,   // Nothing was written.
    kNull,      // `null` or `~`.
    kPlain,     // A scalar without quotes.
    kQuoted,    // A scalar in quotes, or folded with `>`.
    kLiteral,   // The lines after `|`.
    kVerbatim,  // A command-line value, which is not YAML.
    kList,
    kMap,
  };
  Kind kind = kMissing;
  size_t begin = 0;
  size_t end = 0;     // Of a plain scalar.
  bool flow = false;  // Whether a list is in brackets.
  std::string scalar;
  std::vector<std::shared_ptr<const Node>> children;  // A map's keys and values alternate.

  bool is_empty() const { return kind == kMissing || kind == kNull; }
  bool is_scalar() const { return !is_empty() && kind != kList && kind != kMap; }
};

// The one document that starts `from` bytes into `text`, which has line feeds for line ends.
absl::StatusOr<Node> ParseYaml(const Text& text, size_t from = 0);

// The position in `content` of byte `offset` of `scalar`, which is written at `begin`.
size_t Locate(std::string_view content, size_t begin, std::string_view scalar, size_t offset);

}  // namespace pinnion::spec
