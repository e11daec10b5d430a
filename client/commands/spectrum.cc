#include "client/commands/commands.h"
#include "client/commands/follow.h"
#include "client/commands/report.h"
#include "client/commands/save.h"
#include "client/local/layout.h"
#include "client/remote/job_file.h"
#include "server/wire/macros.h"

namespace pinnion::client {

absl::Status Spectrum(const Flags& flags) {
  ASSIGN_OR_RETURN(JobFile file, ReadEarlierJob(flags.target));
  v1::SpectrumSpec& spec = *file.request.mutable_spectrum();
  if (flags.stage) spec.set_stage(*flags.stage);
  if (flags.steps) spec.set_steps(*flags.steps);
  if (flags.probes) spec.set_probes(*flags.probes);
  file.request.set_priority(flags.priority);
  file.request.set_request_id(flags.request_id);

  const bool is_folder = !file.NamesAJob();
  const std::string out =
      !flags.out.empty() ? flags.out : (is_folder ? "" : "spectrum-") + flags.target;
  RETURN_IF_ERROR(Folder(out).Check(std::array<std::string_view, 1>{wire::kSpectrumFile}));
  ASSIGN_OR_RETURN(
      const Session session,
      Session::Open(flags, is_folder ? Fallback::kPrivateWorker : Fallback::kDefaultAddress));
  if (is_folder) {
    RETURN_IF_ERROR(FindInputs(session.api(), file));
    file.weights.push_back({wire::kStateFile, file.folder / wire::kStateFile});
  }
  ASSIGN_OR_RETURN(const v1::Job job, SubmitAndFollow(session, file, flags.json));
  absl::StatusOr<std::string> saved = "";
  if (job.has_spectrum()) saved = Save(session, job.id(), out, wire::kSpectrumFile);
  if (job.has_spectrum() && saved.ok() && IsRun(out)) *saved += ReportRun(session.api(), out);
  return Conclude(job, saved, flags.json);
}

}  // namespace pinnion::client
