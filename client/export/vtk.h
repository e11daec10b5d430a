// VTK's XML formats, which ParaView reads.
#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "client/export/prediction.h"

namespace pinnion::client {

// An unstructured grid whose coordinates are the variables, with every column as point data. A
// grid has the lines, quadrilaterals or hexahedra that lie in the domain; other rows are vertices.
absl::Status WriteVtu(const Prediction& prediction, const std::filesystem::path& path);

// A grid as a time series: NAME.pvd lists NAME.0.vtu, NAME.1.vtu and so on, one for each instant.
absl::Status WritePvd(const Prediction& prediction, const std::filesystem::path& path);

}  // namespace pinnion::client
