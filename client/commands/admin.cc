// The commands about a server itself: its health, its workers and its tokens.
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/commands/commands.h"
#include "client/local/format.h"
#include "client/local/terminal.h"
#include "client/remote/session.h"
#include "client/text/describe.h"
#include "google/protobuf/struct.pb.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::client {
namespace {

std::string Activity(const v1::Worker& worker) {
  if (worker.draining()) return worker.busy() ? "draining" : "drained";
  return worker.busy() ? "busy" : "idle";
}

std::string Share(int64_t used, int64_t all) {
  return all > 0 ? absl::StrCat(Bytes(used), " of ", Bytes(all)) : "";
}

void PrintWorkers(const google::protobuf::RepeatedPtrField<v1::Worker>& workers, bool json) {
  Table table = {{"worker", "name", "device", "threads", "memory", "GPU memory", "state", "job"}};
  for (const v1::Worker& w : workers) {
    if (json) PrintJson(w);
    table.push_back({w.id(), w.name(),
                     w.has_gpu() ? absl::StrCat(w.device(), " ", w.gpu().model()) : w.device(),
                     absl::StrCat(w.threads()), Share(w.used_memory_bytes(), w.memory_bytes()),
                     Share(w.gpu().used_memory_bytes(), w.gpu().memory_bytes()), Activity(w),
                     w.job_id()});
  }
  if (!json) Print(Aligned(table));
}

absl::Status SetDraining(const Flags& flags, bool undo) {
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  ASSIGN_OR_RETURN(const v1::DrainWorkersResponse meant, session.api().Drain(flags.target, undo));
  PrintWorkers(meant.workers(), flags.json);
  return absl::OkStatus();
}

}  // namespace

absl::Status Health(const Flags& flags) {
  const Patience patience = Patience::Of(absl::Seconds(flags.retry_seconds.value_or(0)));
  RETURN_IF_ERROR(Api::Health(NamedServer(flags), patience));
  google::protobuf::Struct answer;
  (*answer.mutable_fields())["status"].set_string_value("SERVING");
  flags.json ? PrintJson(answer) : Print("SERVING\n");
  return absl::OkStatus();
}

absl::Status Workers(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  ASSIGN_OR_RETURN(const v1::ListWorkersResponse listed, session.api().Workers());
  PrintWorkers(listed.workers(), flags.json);
  return absl::OkStatus();
}

absl::Status Drain(const Flags& flags) { return SetDraining(flags, /*undo=*/false); }

absl::Status Undrain(const Flags& flags) { return SetDraining(flags, /*undo=*/true); }

absl::Status CreateToken(const Flags& flags) {
  v1::Role role = v1::ROLE_UNSPECIFIED;  // Which the server refuses.
  (void)v1::Role_Parse("ROLE_" + absl::AsciiStrToUpper(flags.role), &role);
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  ASSIGN_OR_RETURN(const v1::CreateTokenResponse made,
                   session.api().CreateToken(flags.target, role));
  flags.json ? PrintJson(made) : Print(made.secret() + "\n");
  return absl::OkStatus();
}

absl::Status ListTokens(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  ASSIGN_OR_RETURN(const v1::ListTokensResponse listed, session.api().Tokens());
  Table table = {{"name", "role", "created"}};
  for (const v1::Token& token : listed.tokens()) {
    if (flags.json) PrintJson(token);
    table.push_back({token.name(), wire::Name(token.role()), DescribeTime(token.create_time())});
  }
  if (!flags.json) Print(Aligned(table));
  return absl::OkStatus();
}

absl::Status RevokeToken(const Flags& flags) {
  ASSIGN_OR_RETURN(const Session session, Session::Open(flags));
  RETURN_IF_ERROR(session.api().RevokeToken(flags.target));
  v1::RevokeTokenRequest revoked;
  revoked.set_name(flags.target);
  flags.json ? PrintJson(revoked) : Print(absl::StrCat("token ", flags.target, " was revoked\n"));
  return absl::OkStatus();
}

}  // namespace pinnion::client
