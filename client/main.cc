#include <charconv>
#include <cstdio>
#include <exception>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "client/commands.h"
#include "server/wire/text.h"
#include "server/wire/token.h"

namespace pinnion::client {
namespace {

using Command = absl::Status (*)(const Flags&);

int ExitStatus(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return 0;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kFailedPrecondition:
      return 2;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kUnauthenticated:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kResourceExhausted:
      return 3;
    default:
      return 1;
  }
}

// Left alone, CLI11 reads 010 as 8 and 3,5 as 35.
CLI::Validator Decimal() {
  const auto rewrite = [](std::string& text) -> std::string {
    int64_t value = 0;
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    if (error == std::errc::result_out_of_range) return text + " is out of range";
    if (error != std::errc() || stop != end) return "`" + text + "` is not one whole number";
    text = std::to_string(value);
    return "";
  };
  return {rewrite, ""};
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "pinnion " PINNION_VERSION);
    app_.add_option("--server", flags_.server, "The server to use")
        ->type_name("HOST:PORT")
        ->envname("PINNION_SERVER");
    app_.add_flag("--json", flags_.json, "Print JSON lines");
    app_.fallthrough()->require_subcommand(0, 1);
    app_.failure_message([](const CLI::App* app, const CLI::Error& error) {
      const std::string text = wire::Printable(CLI::FailureMessage::simple(app, error));
      return text.starts_with("pinnion: ") ? text : "pinnion: " + text;
    });
    AddJobFileCommands();
    AddStoredJobCommands();
    AddModelCommands();
    CLI::App* serve = Add("serve", Serve, "Start a server, and a worker for each GPU or the CPU");
    flags_.listen = wire::kDefaultAddress;
    serve->add_option("--listen", flags_.listen, "Where to serve gRPC")
        ->type_name("HOST:PORT")
        ->capture_default_str();
    serve->add_option("--metrics", flags_.metrics, "Where to serve /metrics, or `off`")
        ->type_name("HOST:PORT");
  }

  int Main(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    if (command_ == nullptr) {
      std::fputs(app_.help().c_str(), stderr);
      return 2;
    }
    absl::Status status = command_(flags_);
    std::fflush(stdout);
    if (!status.ok()) {
      std::fprintf(stderr, "pinnion: %s\n", wire::Printable(status.message()).c_str());
    }
    return ExitStatus(status);
  }

 private:
  CLI::App* Add(const char* name, Command command, const char* help) {
    return app_.add_subcommand(name, help)->callback([this, command] { command_ = command; });
  }

  // An option whose value goes to the server as text.
  template <typename Target>
  CLI::Option* Text(CLI::App* app, const char* name, Target& target, const char* type,
                    const char* help) {
    return app->add_option(name, target, help)->type_name(type)->check([](const std::string& text) {
      if (text.empty()) return "it is empty";
      return wire::IsUtf8(text) ? "" : "it is not UTF-8";
    });
  }

  CLI::Option* Out(CLI::App* app, const char* help) {
    return Text(app, "--out,-o", flags_.out, "DIR", help);
  }

  CLI::App* WithJob(CLI::App* app) {
    app->add_option("JOB", flags_.target, "A job file")->type_name("")->required();
    Text(app, "--set", flags_.sets, "KEY=VALUE", "Change a constant or a key: stop.seconds=30")
        ->allow_extra_args(false);
    return app;
  }

  CLI::App* WithId(CLI::App* app) {
    Text(app, "ID", flags_.target, "", "A job's id")->required();
    return app;
  }

  CLI::App* WithLabel(CLI::App* app, const char* help) {
    Text(app, "--label", flags_.label, "TEXT", help);
    return app;
  }

  CLI::App* WithIds(CLI::App* app) {
    Text(app, "ID", flags_.ids, "", "Jobs' ids");
    return WithLabel(app, "Every job with this label");
  }

  CLI::App* WithModel(CLI::App* app) {
    Text(app, "DIR|ID", flags_.target, "", "A folder of results, or a job's id")->required();
    app->add_option("--stage", flags_.stage, "At the end of this stage, counted from 0")
        ->transform(Decimal());
    return app;
  }

  void AddJobFileCommands() {
    constexpr char kLabel[] = "A label by which to list and cancel jobs";
    WithJob(Add("check", Check, "Show a job as it is understood, and train nothing"));
    Out(WithLabel(WithJob(Add("run", Run, "Solve a job, and follow it to its end")), kLabel),
        "Write the results here");
    WithLabel(WithJob(Add("submit", Submit, "Queue a job, and print its id")), kLabel);
    CLI::App* sweep = Add("sweep", Sweep, "Run a job with every combination of some values");
    Out(WithLabel(WithJob(sweep), kLabel), "Write the tables, and each run's results, here");
    Text(sweep, "--vary", flags_.vary, "KEY=A,B,...", "The values of one key: seed=1,2,3")
        ->allow_extra_args(false)
        ->required();
  }

  void AddStoredJobCommands() {
    WithId(Add("watch", Watch, "Follow a job to its end"));
    WithId(Add("show", Show, "Show a job"));
    WithLabel(Add("list", List, "List jobs, newest first"), "Only the jobs with this label")
        ->add_option("--limit", flags_.limit, "The most jobs to list; 0 is all")
        ->transform(Decimal())
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    WithIds(Add("cancel", Cancel, "Stop jobs, and keep their best models"));
    WithIds(Add("delete", Delete, "Remove jobs that have ended, with their files"));
    Out(WithId(Add("fetch", Fetch, "Copy a job's results")), "Write the results here")->required();
    Add("workers", Workers, "List the server's workers");
  }

  void AddModelCommands() {
    CLI::App* predict = WithModel(Add("predict", Predict, "Evaluate a model, as CSV"));
    CLI::Option* points = Text(predict, "--points", flags_.points, "FILE.csv",
                               "At the rows of this file; - is standard input");
    predict->add_option("--grid", flags_.grid, "On a grid with this many points in each variable")
        ->transform(Decimal())
        ->excludes(points);
    Text(predict, "--expr", flags_.expressions, "TEXT", "Such as u_x. Default: every unknown")
        ->allow_extra_args(false);
    CLI::App* spectrum =
        WithModel(Add("spectrum", Spectrum, "Draw the Hessian's spectral density"));
    spectrum->add_option("--steps", flags_.steps, "Lanczos steps for each probe")
        ->transform(Decimal());
    spectrum->add_option("--probes", flags_.probes, "Random probes")->transform(Decimal());
    Out(spectrum, "Write spectrum.csv here. Default: DIR, or spectrum-ID");
  }

  CLI::App app_{"Solves differential equations with physics-informed neural networks.", "pinnion"};
  Flags flags_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace pinnion::client

int main(int argc, char** argv) {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverity::kFatal);  // gRPC's errors also come as statuses.
  try {
    return pinnion::client::Parser().Main(argc, argv);
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "pinnion: %s\n", pinnion::wire::Printable(exception.what()).c_str());
    return 1;
  }
}
