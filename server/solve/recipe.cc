#include "server/solve/recipe.h"

#include <algorithm>
#include <list>

#include "server/analysis/error_basis.h"
#include "server/problem/notes.h"
#include "server/solve/corners.h"
#include "server/solve/integrate.h"
#include "server/solve/noise.h"
#include "server/solve/refinement.h"
#include "server/solve/survey.h"

namespace pinnion::solve {
namespace {

using analysis::Estimate;
using Ending = absl::StatusOr<std::string>;

// Why a refinement is broken off.
constexpr char kNowhere[] = "got nowhere";
constexpr char kStalled[] = "stalled";
constexpr char kNoisy[] = "found noise in the data";
constexpr char kRedesign[] = "found other scales, or corners";
constexpr char kBehind[] = "fell behind an earlier attempt";

constexpr int kMostRedesigns = 3;
constexpr int kStepsAfterChange = 25;

class Recipe {
 public:
  Recipe(const Job& job, at::Device device, train::Run& run, Record& record)
      : job_(job), device_(device), run_(run), record_(record) {}

  absl::StatusOr<Estimate> Go(const model::Windows& earlier) {
    if (!marched_) {
      if (std::optional<Estimate> estimate = TryMarch()) return Conclude(*estimate);
      marched_ = true;
    }
    if (attempts_.empty()) {
      if (absl::Status status = Open(earlier); !status.ok()) return status;
    }
    record_.Begin("gauss_newton", "refinement");
    const Ending ending = Persevere();
    Leader& leader = Best().leader();
    Estimate estimate = ending.ok() && !run_.cancelled() ? leader.Conclude() : Estimate();
    estimate.stuck |= ending.ok() && *ending == kStalled;
    record_.End(leader.trainee(), ending);
    if (!ending.ok()) return ending.status();
    return Conclude(estimate);
  }

  // A march or a race is short, and starts again.
  void Persist(const Place& place) {
    bool refining = !attempts_.empty();
    place.Keep("marched", marched_);
    place.Keep("redesigns", redesigns_);
    place.Keep("refining", refining);
    if (!refining) return;
    if (place.restoring()) {
      attempts_.emplace_back(job_, run_, place);
    } else {
      attempts_.back().Persist(place);
    }
  }

 private:
  absl::StatusOr<Estimate> Conclude(const Estimate& estimate) const {
    if (run_.cancelled()) return absl::CancelledError("cancelled");
    return estimate;
  }

  std::optional<Estimate> TryMarch() {
    const std::vector<Entrant> entrants = Entrants(job_);
    const auto marches = [&](const Entrant& entrant) { return IsFourierMarch(job_, entrant); };
    const auto entrant = std::ranges::find_if(entrants, marches);
    if (entrant == entrants.end()) return std::nullopt;
    record_.Begin("gauss_newton", "march");
    // A window is a few hundred numbers, and each waits for the last: no work for a GPU.
    const Integral integral = Integrate(job_, *entrant, at::kCPU, run_);
    record_.End(integral.trainee, integral.ending);
    if (!integral.began && !std::ranges::all_of(entrants, marches)) return std::nullopt;
    return integral.estimate;
  }

  // Finds the first network to refine.
  absl::Status Open(const model::Windows& earlier) {
    record_.Begin("gauss_newton", earlier.empty() ? "race" : "warm start");
    run_.Reserve(job_.spec.stop().seconds() / 3);
    Heat heat = FirstHeat(job_, Entrants(job_).front().architecture);
    Runner winner;
    absl::Status status;
    if (earlier.empty()) {
      const Entrant& wavy = heat.entrants[heat.entrants.size() > 1];
      design_ = SurveyConstants(job_, wavy, device_, run_);
      if (job_.spec.model().has_race()) AddKnownCorners(job_.problem, design_);
      heat = FirstHeat(job_, design_);
      status = Race(job_, heat, device_, run_, winner);
    } else {
      status = Adopt(heat.entrants.front(), earlier, winner);
    }
    std::optional<double> smoothing;
    if (status.ok() && analysis::HasData(job_.problem) && run_.StopReason().empty() &&
        LeavesFunctionsFree(winner.trainee)) {
      std::vector<Entrant> entrants = {heat.entrants.front()};
      if (winner.entrant.path != entrants.front().path) entrants.push_back(winner.entrant);
      if (std::optional<SmoothFit> fit = FitSmoothly(job_, entrants, device_, run_)) {
        winner = std::move(fit->runner);
        smoothing = fit->smoothing;
      }
    }
    std::string ending = run_.StopReason();
    if (ending.empty())
      ending = earlier.empty() ? "chose " + Name(winner.entrant) : "took its steps";
    record_.End(winner.trainee, status.ok() ? Ending(ending) : status);
    if (!status.ok()) return status;
    if (run_.cancelled()) return absl::CancelledError("cancelled");
    Refinement& first = attempts_.emplace_back(job_, run_, std::move(winner), smoothing);
    // Where nothing has changed, the earlier expansion is the one to beat.
    if (!earlier.empty() && earlier.front().anchors.defined() && !smoothing) {
      train::Trainee expansion = first.runner().trainee;
      expansion.models = earlier;
      train::Measure(expansion);
      first.leader().OfferExpansion(expansion);
    }
    return absl::OkStatus();
  }

  absl::Status Adopt(const Entrant& entrant, const model::Windows& earlier, Runner& runner) {
    model::Windows networks;
    for (const model::Model& model : earlier) networks.push_back(model::Anchor(model));
    runner = {entrant,
              train::MakeTrainee(job_.problem, networks, job_.spec.scaling() == v1::SCALING_AUTO),
              std::vector(networks.size(), kWarmDamping)};
    return Sweep(job_, run_, runner, kStepsAfterChange);
  }

  // The first of those with the least error. Errors so large that no digit is right are all alike.
  // It becomes the last attempt.
  Refinement& Best() {
    if (attempts_.size() == 1) return attempts_.back();
    const auto best = std::ranges::min_element(attempts_, {}, [](Refinement& attempt) {
      const double error = attempt.leader().Error();
      return error < 0.3 ? error : 0.3;
    });
    attempts_.splice(attempts_.end(), attempts_, best);
    return attempts_.back();
  }

  // Refines the last attempt and, while they get nowhere, the winners of further races.
  Ending Persevere() {
    const std::vector<Heat> reruns = Reruns(job_, attempts_.back().runner().entrant);
    Ending ending = Refine(reruns.empty());
    const auto nowhere = [&] { return ending.ok() && *ending == kNowhere; };
    for (const Heat& heat : reruns) {
      if (!nowhere() || run_.seconds() > run_.remaining()) break;
      if (!Enter(heat)) continue;
      if (const Ending next = Refine(false); next.ok()) ending = next;
    }
    if (!nowhere()) return ending;
    Best();
    return Refine(true);
  }

  bool Enter(const Heat& heat) {
    Runner winner;
    if (!Race(job_, heat, device_, run_, winner).ok()) return false;
    attempts_.emplace_back(job_, run_, std::move(winner));
    return true;
  }

  // Unless `patient`, it gives up on an attempt that gets nowhere.
  Ending Refine(bool patient) {
    for (;;) {
      Refinement& attempt = attempts_.back();
      Ending ending = attempt.Go([&] { return Review(attempt, patient); });
      if (ending.ok() && *ending == kRedesign) {
        ++redesigns_;
        Enter(FirstHeat(job_, design_));
      } else if (ending.ok() && *ending == kBehind) {
        redesigns_ = kMostRedesigns;
        Best();
      } else if (ending.ok() && *ending == kNoisy) {
        Runner runner = attempt.runner();
        runner.trainee = runner.trainee.Snapshot();
        WeighByNoise(attempt.leader().Conclude().uncertainty, runner.trainee);
        if (absl::Status status = Sweep(job_, run_, runner, kStepsAfterChange); !status.ok())
          return status;
        attempts_.clear();
        attempts_.emplace_back(job_, run_, std::move(runner), 0.0);
      } else {
        return ending;
      }
    }
  }

  // Whether a fresh start with `design_` promises more.
  bool Redesign(Refinement& attempt, const Estimate& estimate) {
    if (redesigns_ >= kMostRedesigns || attempt.noisy() || run_.seconds() > run_.remaining())
      return false;
    const train::Trainee& best = attempt.leader().trainee();
    const auto scales = job_.spec.scaling() == v1::SCALING_AUTO
                            ? Rescale(job_.problem, best.models, estimate)
                            : std::nullopt;
    design_ = scales.value_or(best.models.front().architecture);
    // A smooth solution gains digits in every round.
    const bool slow = job_.spec.model().has_race() &&
                      attempt.Gain(1) < (attempt.rounds() > 1 ? 300 : 30) &&
                      estimate.error > 10 * job_.spec.stop().tolerance();
    return (slow && AddSingularities(job_.problem, best, design_)) || scales;
  }

  std::string Review(Refinement& attempt, bool patient) {
    Leader& leader = attempt.leader();
    Estimate estimate = leader.Inspection();
    estimate.error = leader.Error();
    if (Redesign(attempt, estimate)) return kRedesign;
    if (!attempt.noisy() && attempt.Gain(1) < 2 && DataDominate(leader.trainee()) &&
        leader.Noise() > 0 && !LeavesFunctionsFree(attempt.runner().trainee)) {
      return kNoisy;
    }
    if (attempt.rounds() < 3) return "";
    // No number of digits would make the answer one to trust.
    if (problem::IsIllPosed(job_.problem)) return "the problem is ill-posed";
    const auto ahead = [&](Refinement& other) {
      return other.leader().Error() < std::min(estimate.error, 0.3) / 2;
    };
    if (attempt.rounds() == 3 && std::ranges::any_of(attempts_, ahead)) return kBehind;
    // More digits of a pressure that lacks only its constant are still worth having.
    if (!estimate.unique && !estimate.freedom.uniform) {
      // A local minimum of the loss looks the same, and so does a false steady state.
      const bool solved =
          attempt.noisy() || (leader.loss() < 1e-10 && !loss::CanMarch(job_.problem));
      return patient || solved ? "the solution is not unique" : kNowhere;
    }
    const bool level = attempt.rounds() > 3 && attempt.Gain(3) < 1.2;
    // Terms that contradict each other only slightly leave a small error, but a loss that is level.
    const bool stuck =
        estimate.stuck || (level && estimate.error > 1e-3 && !analysis::HasData(job_.problem));
    if (attempt.Gain(2) > 10 || (estimate.error < 0.05 && !stuck)) return "";
    if (!patient) return kNowhere;
    return level ? kStalled : "";
  }

  const Job& job_;
  at::Device device_;
  train::Run& run_;
  Record& record_;
  bool marched_ = false;
  int redesigns_ = 0;
  model::Architecture design_;
  std::list<Refinement> attempts_;
};

}  // namespace

absl::StatusOr<Estimate> RunRecipe(const Job& job, at::Device device, train::Run& run,
                                   Record& record, Checkpoints& checkpoints,
                                   const model::Windows& earlier) {
  Recipe recipe(job, device, run, record);
  checkpoints.Follow([&](const Place& place) { recipe.Persist(place); });
  return recipe.Go(earlier);
}

}  // namespace pinnion::solve
