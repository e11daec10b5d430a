// Early returns for absl::Status and absl::StatusOr.
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#define RETURN_IF_ERROR(...)                                     \
  do {                                                           \
    if (absl::Status failure_ = (__VA_ARGS__); !failure_.ok()) { \
      return failure_;                                           \
    }                                                            \
  } while (false)

#define PINNION_PASTE_TOKENS(a, b) a##b
#define PINNION_PASTE(a, b) PINNION_PASTE_TOKENS(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSIGN_OR_RETURN(target, ...)                         \
  auto PINNION_PASTE(result_, __LINE__) = (__VA_ARGS__);      \
  RETURN_IF_ERROR(PINNION_PASTE(result_, __LINE__).status()); \
  target = *std::move(PINNION_PASTE(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
