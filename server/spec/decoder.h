// Fills messages from a YAML tree. The schema gives every scalar its type.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "server/spec/schema.h"
#include "server/spec/source.h"
#include "server/spec/yaml.h"

namespace pinnion::spec {

// Each method is given the path of what it fills, and records in the source where that was written.
class Decoder {
 public:
  Decoder(std::shared_ptr<const Text> text, Source& source)
      : text_(std::move(text)), source_(source) {}

  absl::Status ReadMessage(const Node& node, Message& message, const std::string& path);

  // Replaces `field`. What is not a scalar is recorded at `key`, the position of its name.
  absl::Status ReadField(const Node& node, size_t key, Message& message, const Field& field,
                         const std::string& path);

  // Replaces an entry of the list `field`, or adds one if `index` is the list's size.
  absl::Status ReadEntry(const Node& node, Message& message, const Field& field, int index,
                         const std::string& path);

 private:
  absl::Status ReadScalar(const Node& node, Message& message, const Field& field);
  absl::Status ReadLines(const Node& node, Message& message, const Field& field,
                         const std::string& path);
  absl::Status ReadUnlisted(const Node& node, Message& message, const Field& field,
                            const std::string& path);
  absl::Status ReadDefinitions(const Node& map, Message& message, const Field& field,
                               const std::string& path);
  void AddLine(std::string line, Place place, Message& message, const Field& field,
               const std::string& path);

  Place PlaceOf(const Node& node) const;
  std::string_view Written(const Node& plain) const;
  absl::Status Error(const Node& node, std::string_view cause) const {
    return text_->Error(node.begin, cause);
  }

  std::shared_ptr<const Text> text_;
  Source& source_;
};

}  // namespace pinnion::spec
