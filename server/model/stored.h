// Models in an archive.
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "server/model/archive.h"
#include "server/model/model.h"

namespace pinnion::model {

// The architectures go in the metadata `PREFIXwindows`, as JSON, and each layer in the tensors
// `PREFIXwindow.W.layer.L.weight` and `.bias`; an expansion's anchors likewise, under `anchor`.
void Store(const Windows& windows, const std::string& prefix, Archive& archive);

// InvalidArgument unless the archive has a whole model of this problem's variables and fields.
absl::StatusOr<Windows> Restore(const Archive& archive, const std::string& prefix,
                                const problem::Problem& problem);

}  // namespace pinnion::model
