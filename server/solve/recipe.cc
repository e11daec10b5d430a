#include "server/solve/recipe.h"

#include <algorithm>
#include <list>

#include "server/solve/refinement.h"

namespace pinnion::solve {
namespace {

// The first of those with the least error. Errors so large that no digit is right are all alike.
Refinement& Best(std::list<Refinement>& attempts) {
  if (attempts.size() == 1) return attempts.front();
  return *std::ranges::min_element(attempts, {}, [](Refinement& attempt) {
    const double error = attempt.leader().Error();
    return error < 0.3 ? error : 0.3;
  });
}

// Refines the last attempt and, while they get nowhere, the winners of further races.
absl::StatusOr<std::string> Persevere(const Job& job, at::Device device, train::Run& run,
                                      const std::vector<Heat>& reruns,
                                      std::list<Refinement>& attempts) {
  absl::StatusOr<std::string> ending = attempts.back().Go(reruns.empty());
  const auto nowhere = [&] { return ending.ok() && *ending == Refinement::kNowhere; };
  for (const Heat& heat : reruns) {
    if (!nowhere() || run.seconds() > run.remaining()) break;
    Runner winner;
    if (!Race(job, heat, device, run, winner).ok()) continue;
    const auto next = attempts.emplace_back(job, run, std::move(winner)).Go(false);
    if (next.ok()) ending = next;
  }
  return nowhere() ? Best(attempts).Go(true) : ending;
}

}  // namespace

absl::StatusOr<analysis::Estimate> RunRecipe(const Job& job, at::Device device, train::Run& run,
                                             Record& record) {
  record.Begin("gauss_newton", "race");
  run.Reserve(job.spec.stop().seconds() / 3);
  Runner winner;
  if (absl::Status status = Race(job, {Entrants(job)}, device, run, winner); !status.ok()) {
    record.End(winner.trainee, status);
    return status;
  }
  const std::string cut_short = run.StopReason();
  record.End(winner.trainee, cut_short.empty() ? "chose " + Name(winner.entrant) : cut_short);
  if (run.cancelled()) return absl::CancelledError("cancelled");

  record.Begin("gauss_newton", "refinement");
  const std::vector<Heat> reruns = Reruns(job, winner.entrant);
  std::list<Refinement> attempts;
  attempts.emplace_back(job, run, std::move(winner));
  const absl::StatusOr<std::string> ending = Persevere(job, device, run, reruns, attempts);
  Leader& leader = Best(attempts).leader();
  record.End(leader.trainee(), ending);
  if (!ending.ok()) return ending.status();
  if (run.cancelled()) return absl::CancelledError("cancelled");
  return leader.Conclude();
}

}  // namespace pinnion::solve
