#include "server/spec/yaml.h"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <sstream>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace pinnion::spec {
namespace {

constexpr std::string_view kBlanks = " \t\n";

char At(std::string_view text, size_t i) { return i < text.size() ? text[i] : '\0'; }

size_t SkipBlanks(std::string_view text, size_t i) {
  return std::min(text.find_first_not_of(kBlanks, i), text.size());
}

// A node's mark is at its anchor or tag, if it has one.
size_t SkipProperties(std::string_view text, size_t i) {
  while (At(text, i) == '&' || At(text, i) == '!') {
    i = SkipBlanks(text, text.find_first_of(kBlanks, i));
  }
  return i;
}

struct Escape {
  size_t length;
  bool blank;  // Whether it stands for white space, or for nothing.
};

// `text` follows a backslash in double quotes.
Escape ReadEscape(std::string_view text) {
  const char letter = At(text, 0);
  const size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
  if (digits == 0) return {2, absl::ascii_isspace(letter) || absl::StrContains("ntrfv", letter)};
  uint32_t code = 0;
  const bool ascii = absl::SimpleHexAtoi(text.substr(1, digits), &code) && code < 0x80;
  return {2 + digits, ascii && absl::ascii_isspace(code)};
}

// What the builder throws, since a handler of yaml-cpp's events has no other way to stop it.
struct Refusal {
  size_t position;
  std::string cause;
};

class Builder : public YAML::EventHandler {
 public:
  Builder(std::string_view content, size_t from) : content_(content), from_(from) {}

  Node root;

  // Where the innermost unfinished list or map starts.
  size_t OpenBracket() const { return open_.empty() ? from_ : open_.back().node.begin; }

  size_t document() const { return document_; }

  void OnDocumentStart(const YAML::Mark& mark) override { document_ = from_ + mark.pos; }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const size_t begin = from_ + mark.pos;
    const std::string_view rest = content_.substr(std::min(begin, content_.size()));
    const bool written = rest.starts_with('~') || absl::StartsWithIgnoreCase(rest, "null");
    Add({.kind = written ? Node::kNull : Node::kMissing, .begin = begin}, anchor, size_);
  }

  void OnScalar(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                const std::string& value) override {
    Node node{.kind = Node::kQuoted, .begin = SkipProperties(content_, from_ + mark.pos)};
    node.scalar = value;
    node.end = Locate(content_, node.begin, value, value.size());
    const char first = At(content_, node.begin);
    if (first == '"' || first == '\'') {
      // yaml-cpp takes the rest of the file for the string, in silence.
      if (content_.find(first, node.end) == std::string_view::npos) {
        throw Refusal{node.begin, "this quote is never closed"};
      }
    } else if (first != '>') {
      node.kind = first == '|' ? Node::kLiteral : Node::kPlain;
    }
    Add(std::move(node), anchor, size_);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const size_t position = from_ + mark.pos;
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) throw Refusal{position, "this alias is inside its own anchor"};
    Grow(found->second.size, position);
    open_.back().node.children.push_back(found->second.node);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    Open(
        {.kind = Node::kList, .begin = from_ + mark.pos, .flow = style == YAML::EmitterStyle::Flow},
        anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string&, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    Open({.kind = Node::kMap, .begin = from_ + mark.pos}, anchor);
  }
  void OnSequenceEnd() override { Close(); }
  void OnMapEnd() override { Close(); }

 private:
  struct Size {
    size_t values = 0;
    size_t bytes = 0;
  };
  struct Anchored {
    std::shared_ptr<const Node> node;
    Size size;
  };
  struct Unfinished {
    Node node;
    YAML::anchor_t anchor;
    Size before;
  };

  void Grow(Size more, size_t position) {
    size_.values += more.values;
    size_.bytes += more.bytes;
    if (size_.values > kMostValues || size_.bytes > kMostBytes) {
      throw Refusal{position, absl::StrCat("the job is too large: the limits are ", kMostValues,
                                           " values and ", kMostBytes,
                                           " bytes, with every alias written out")};
    }
  }

  void Add(Node node, YAML::anchor_t anchor, Size before) {
    Grow({1, node.scalar.size()}, node.begin);
    if (open_.empty()) {
      if (node.kind == Node::kMissing) return;
      if (root.kind != Node::kMissing) {
        throw Refusal{node.begin,
                      "the job has ended before this: a file holds one, with its top keys in line"};
      }
      root = std::move(node);
      return;
    }
    auto shared = std::make_shared<const Node>(std::move(node));
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = {shared, {size_.values - before.values, size_.bytes - before.bytes}};
    }
    open_.back().node.children.push_back(std::move(shared));
  }

  void Open(Node node, YAML::anchor_t anchor) {
    if (open_.size() == kMostNesting) {
      throw Refusal{node.begin, absl::StrCat("this is nested more than ", kMostNesting, " deep")};
    }
    open_.push_back({std::move(node), anchor, size_});
  }

  void Close() {
    Unfinished last = std::move(open_.back());
    open_.pop_back();
    Add(std::move(last.node), last.anchor, last.before);
  }

  std::string_view content_;
  size_t from_;
  size_t document_ = 0;
  Size size_;
  std::vector<Unfinished> open_;
  std::map<YAML::anchor_t, Anchored> anchors_;
};

// yaml-cpp's own words describe its parser's state, not the user's slip.
absl::Status Explain(const Text& text, size_t position, const Builder& builder,
                     const std::string& message) {
  namespace error = YAML::ErrorMsg;
  if (message == error::END_OF_SEQ_FLOW && At(text.content, position) == '[') {
    return text.Error(position,
                      "an entry cannot hold `[`; write a range as 0 <= x <= 1, and group with ( )");
  }
  if (message == error::END_OF_SEQ_FLOW || message == error::END_OF_MAP_FLOW) {
    return text.Error(builder.OpenBracket(),
                      "this bracket is never closed, or a comma is missing inside it");
  }
  if (message == error::END_OF_MAP || message == error::END_OF_SEQ) {
    return text.Error(position,
                      "this does not fit the lines above: check its indentation, and the space "
                      "after each `-` and `:`");
  }
  if (message == error::MAP_VALUE) {
    return text.Error(position,
                      "a key cannot end here: check the indentation and the `: ` of the line "
                      "above, or put text that holds `: ` in quotes");
  }
  return text.Error(position, absl::StrCat("this is not YAML (", message,
                                           "); if it is a formula, put it in quotes"));
}

}  // namespace

absl::StatusOr<Node> ParseYaml(const Text& text, size_t from) {
  std::istringstream stream(text.content.substr(from));
  Builder builder(text.content, from);
  try {
    YAML::Parser parser(stream);
    // At a stray comma the parser reports empty documents without end. A `---` at each end of the
    // job makes three.
    for (int documents = 0; parser.HandleNextDocument(builder); ++documents) {
      if (documents == 3) return text.Error(builder.document(), "this belongs to no key or list");
    }
  } catch (const Refusal& refusal) {
    return text.Error(refusal.position, refusal.cause);
  } catch (const YAML::Exception& error) {
    return Explain(text, from + std::max(error.mark.pos, 0), builder, error.msg);
  }
  return std::move(builder.root);
}

size_t Locate(std::string_view content, size_t begin, std::string_view scalar, size_t offset) {
  const char style = At(content, begin);
  size_t at = begin;
  if (style == '"' || style == '\'') ++at;
  if (style == '|' || style == '>') at = std::min(content.find('\n', at), content.size());
  // Folding changes only blanks, so the other characters of the two texts pair off in order.
  for (size_t i = 0; i < scalar.size();) {
    if (absl::ascii_isspace(scalar[i])) {
      if (i++ >= offset) break;
      continue;
    }
    at = SkipBlanks(content, at);
    size_t length = style == '\'' && At(content, at) == '\'' ? 2 : 1;
    if (style == '"' && At(content, at) == '\\') {
      const Escape escape = ReadEscape(content.substr(at + 1));
      length = escape.length;
      if (escape.blank) {
        at += length;
        continue;
      }
    }
    if (i >= offset) break;
    do ++i;
    while (i < scalar.size() && Continues(scalar[i]));
    at += length;
    while (Continues(At(content, at))) ++at;
  }
  return std::min(at, content.size());
}

}  // namespace pinnion::spec
