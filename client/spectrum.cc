#include "client/commands.h"
#include "client/follow.h"
#include "client/job_file.h"
#include "server/wire/macros.h"

namespace pinnion::client {

absl::Status Spectrum(const Flags& flags) {
  v1::SubmitJobRequest request;
  v1::SpectrumSpec& spec = *request.mutable_spectrum();
  if (flags.stage) spec.set_stage(*flags.stage);
  if (flags.steps) spec.set_steps(*flags.steps);
  if (flags.probes) spec.set_probes(*flags.probes);

  ASSIGN_OR_RETURN(const bool is_folder, IsFolder(flags.target));
  Folder out(!flags.out.empty() ? flags.out : (is_folder ? "" : "spectrum-") + flags.target);
  RETURN_IF_ERROR(out.Check(std::array<std::string_view, 1>{wire::kSpectrumFile}));
  ASSIGN_OR_RETURN(const Session session,
                   Session::Open(flags.server,
                                 is_folder ? Fallback::kPrivateWorker : Fallback::kDefaultAddress));
  JobFile file;
  if (is_folder) {
    const std::filesystem::path folder = flags.target;
    const bool filled = std::filesystem::exists(folder / kFilledJobFile);
    ASSIGN_OR_RETURN(file, ReadJobFile(folder / (filled ? kFilledJobFile : wire::kJobFile), {}));
    RETURN_IF_ERROR(FindInputs(session.api(), file));
    file.inputs.push_back({wire::kStateFile, folder / wire::kStateFile});
  } else {
    file.source.set_job_id(flags.target);
  }
  *request.mutable_source() = file.source;

  ASSIGN_OR_RETURN(const v1::Job job, SubmitAndFollow(session, request, file.inputs, flags.json));
  return Conclude(job,
                  job.has_spectrum() ? Save(session.api(), job.id(), out, wire::kSpectrumFile) : "",
                  flags.json);
}

}  // namespace pinnion::client
