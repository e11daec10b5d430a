// Job files to JobSpec messages, and back.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "pinnion/v1/spec.pb.h"
#include "server/spec/ranges.h"
#include "server/spec/source.h"

namespace pinnion::spec {

struct Loaded {
  v1::JobSpec spec;
  Source source;
};

// Reads YAML or JSON, applies each KEY=VALUE of `sets`, and checks every option's range.
absl::StatusOr<Loaded> Load(std::string_view text, std::string_view file_name,
                            std::span<const std::string> sets = {});
absl::StatusOr<Loaded> Load(const v1::JobSpec& spec, std::span<const std::string> sets = {});

// Text that loads as `spec`.
std::string ToYaml(const v1::JobSpec& spec);

}  // namespace pinnion::spec
