#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "google/protobuf/text_format.h"
#include "server/spec/load.h"

namespace pinnion::spec {

using Sets = std::vector<std::string>;

// A spec as one line of Protobuf's text format, which owes nothing to the code under test.
inline std::string Print(const v1::JobSpec& spec) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string text;
  EXPECT_TRUE(printer.PrintToString(spec, &text));
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

// The spec that `text` holds, or its error.
inline std::string Read(std::string_view text, const Sets& sets = {}) {
  const auto loaded = Load(text, "job.yaml", sets);
  if (loaded.ok()) return Print(loaded->spec);
  EXPECT_EQ(loaded.status().code(), absl::StatusCode::kInvalidArgument);
  return std::string(loaded.status().message());
}

}  // namespace pinnion::spec
