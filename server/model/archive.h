// Named tensors and text in the safetensors format.
#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace pinnion::model {

struct Archive {
  std::map<std::string, std::string> metadata;
  std::map<std::string, at::Tensor> tensors;  // Read ones are on the CPU.
};

// Adds the format's version.
std::string Write(const Archive& archive);

// InvalidArgument, naming `file`, for damaged bytes and for a newer format.
absl::StatusOr<Archive> Read(std::string_view bytes, std::string_view file);

}  // namespace pinnion::model
