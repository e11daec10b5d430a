#include <cerrno>
#include <cstdio>

#include "absl/strings/ascii.h"
#include "client/commands/commands.h"
#include "client/export/npy.h"
#include "client/export/rows.h"
#include "client/export/vtk.h"
#include "client/local/output.h"
#include "client/local/terminal.h"
#include "client/remote/job_file.h"
#include "client/remote/session.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

using Take = Api::Take<v1::PredictResponse>;
// Makes the call, and gives each response as it comes.
using Source = absl::FunctionRef<absl::Status(Take)>;

absl::Status WriteRows(Source source, bool json,
                       absl::FunctionRef<absl::Status(std::string_view)> write) {
  Rows rows(json);
  return source([&](const v1::PredictResponse& response) {
    if (!response.names().empty())
      RETURN_IF_ERROR(write(rows.Begin({response.names().begin(), response.names().end()})));
    return write(rows.Next(response.values()));
  });
}

absl::Status ToStandardOutput(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return absl::OkStatus();
  }
  return FileError("write to", "standard output", errno);
}

absl::StatusOr<Prediction> Collect(Source source, int64_t side) {
  Prediction all = {.side = side};
  RETURN_IF_ERROR(source([&](const v1::PredictResponse& response) {
    for (const v1::VariablePlan& v : response.variables())
      all.variables.push_back({v.lower(), v.upper(), v.time()});
    all.names.insert(all.names.end(), response.names().begin(), response.names().end());
    all.values.insert(all.values.end(), response.values().begin(), response.values().end());
    return absl::OkStatus();
  }));
  if (all.variables.empty() || all.names.size() < all.variables.size())
    return absl::InternalError("the server sent no columns");
  return all;
}

// In the format that --out's extension names.
absl::Status Export(Source source, const Flags& flags) {
  const std::filesystem::path path = flags.out;
  if (std::error_code error; std::filesystem::equivalent(path, flags.points, error)) {
    return absl::InvalidArgumentError(flags.out +
                                      " holds the points, and would be lost: give another --out");
  }
  const std::string format = absl::AsciiStrToLower(path.extension().string());
  if (format == ".csv") {
    Output file(path);
    RETURN_IF_ERROR(
        WriteRows(source, false, [&](std::string_view text) { return file.Write(text); }));
    return file.Commit();
  }
  const std::map<std::string, decltype(&WriteNpy)> writers = {
      {".npy", WriteNpy}, {".vtu", WriteVtu}, {".pvd", WritePvd}};
  if (!writers.contains(format)) {
    return absl::InvalidArgumentError(
        "the name in --out must end with .csv, .npy (NumPy), .vtu (VTK) or .pvd (a VTK time "
        "series)");
  }
  ASSIGN_OR_RETURN(const Prediction prediction, Collect(source, flags.grid.value_or(0)));
  return writers.at(format)(prediction, path);
}

}  // namespace

absl::Status Predict(const Flags& flags) {
  v1::PredictRequest request;
  std::vector<Attachment> files;
  request.mutable_expressions()->Assign(flags.expressions.begin(), flags.expressions.end());
  if (flags.stage) request.set_stage(*flags.stage);
  ASSIGN_OR_RETURN(const bool is_folder, IsFolder(flags.target));
  if (is_folder) {
    const std::filesystem::path folder = flags.target;
    files.push_back({wire::kModelFile, folder / wire::kModelFile});
    if (flags.stage) files.push_back({wire::kStateFile, folder / wire::kStateFile});
  } else {
    request.set_job_id(flags.target);
  }
  if (flags.grid) {
    request.set_grid(*flags.grid);
  } else if (!flags.points.empty()) {
    request.set_points_file(flags.points == "-" ? "standard input" : flags.points);
    files.push_back({request.points_file(), flags.points});
  } else {
    return absl::InvalidArgumentError("say where to predict: --points FILE.csv or --grid N");
  }
  const auto source = [&](Take take) -> absl::Status {
    ASSIGN_OR_RETURN(
        const Session session,
        Session::Open(flags, is_folder ? Fallback::kPrivateServer : Fallback::kDefaultAddress));
    return session.api().Predict(request, files, [&](const v1::PredictResponse& response) {
      for (const std::string& warning : response.warnings()) Warn(warning);
      return take(response);
    });
  };
  return flags.out.empty() ? WriteRows(source, flags.json, ToStandardOutput)
                           : Export(source, flags);
}

}  // namespace pinnion::client
