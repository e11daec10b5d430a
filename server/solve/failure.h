// LibTorch reports by exceptions, and this layer's callers take statuses.
#pragma once

#include <c10/util/Exception.h>

#include <exception>
#include <new>
#include <string_view>

#include "absl/status/status.h"

namespace pinnion::solve {

inline absl::Status Failure(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) ||
      dynamic_cast<const c10::OutOfMemoryError*>(&error)) {
    return absl::ResourceExhaustedError("out of memory");
  }
  const auto* torch = dynamic_cast<const c10::Error*>(&error);
  return absl::InternalError(torch ? torch->what_without_backtrace() : error.what());
}

}  // namespace pinnion::solve
