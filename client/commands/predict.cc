#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstdio>

#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/local/terminal.h"
#include "client/remote/job_file.h"
#include "client/remote/session.h"
#include "google/protobuf/wrappers.pb.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

// Writes a table as CSV or JSON lines, with the 17 digits that read back as the same doubles.
class TableWriter {
 public:
  explicit TableWriter(bool json) : json_(json) {}

  absl::Status Write(const v1::PredictResponse& response) {
    text_.clear();
    if (prefixes_.empty()) Begin(response);
    if (prefixes_.empty()) return absl::InternalError("the server sent no columns");
    for (const double value : response.values()) {
      text_ += prefixes_[column_];
      char digits[32];
      if (json_ && !std::isfinite(value)) {
        text_ += "null";
      } else {
        text_.append(
            digits,
            std::to_chars(digits, std::end(digits), value, std::chars_format::general, 17).ptr);
      }
      column_ = (column_ + 1) % prefixes_.size();
      if (column_ == 0) text_ += json_ ? "}\n" : "\n";
    }
    if (std::fwrite(text_.data(), 1, text_.size(), stdout) == text_.size() &&
        std::fflush(stdout) == 0) {
      return absl::OkStatus();
    }
    return FileError("write to", "standard output", errno);
  }

 private:
  void Begin(const v1::PredictResponse& response) {
    for (const std::string& name : response.names()) {
      const bool first = prefixes_.empty();
      google::protobuf::StringValue key;
      key.set_value(name);
      if (json_) {
        prefixes_.push_back(absl::StrCat(first ? "{" : ",", Json(key), ":"));
      } else {
        // A name is this user's own expression, and has parsed as one. Scripts look it up as typed.
        prefixes_.emplace_back(first ? "" : ",");
        absl::StrAppend(&text_, prefixes_.back(), wire::CsvQuoted(wire::Printable(name)));
      }
    }
    if (!json_) text_ += '\n';
  }

  const bool json_;
  std::vector<std::string> prefixes_;  // What goes before each column's value.
  size_t column_ = 0;
  std::string text_;
};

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
  ASSIGN_OR_RETURN(
      const Session session,
      Session::Open(flags, is_folder ? Fallback::kPrivateServer : Fallback::kDefaultAddress));
  TableWriter writer(flags.json);
  return session.api().Predict(
      request, files, [&](const v1::PredictResponse& response) { return writer.Write(response); });
}

}  // namespace pinnion::client
