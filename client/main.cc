#include <cerrno>
#include <charconv>
#include <cstdio>
#include <exception>

#include "CLI/CLI.hpp"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/strings/str_split.h"
#include "client/commands/commands.h"
#include "client/commands/completion.h"
#include "client/local/files.h"
#include "client/local/terminal.h"
#include "server/wire/setting.h"
#include "server/wire/text.h"

namespace pinnion::client {
namespace {

using Command = absl::Status (*)(const Flags&);

int ExitStatus(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kOk:
      return 0;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
      return 2;
    case absl::StatusCode::kUnavailable:
    case absl::StatusCode::kUnimplemented:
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

// One of the words in the option's type name, such as "text|json", in any case.
CLI::Option* Choice(CLI::Option* option, const std::string& words) {
  const std::vector<std::string> choices = absl::StrSplit(words, '|');
  return option->type_name(words)->transform(
      CLI::IsMember(choices, CLI::ignore_case).description(""));
}

Syntax SyntaxOf(const CLI::App& app) {
  Syntax syntax;
  syntax.name = app.get_name();
  syntax.help = app.get_description();
  for (const CLI::Option* option : app.get_options()) {
    const std::string type = option->get_expected_min() == 0 ? "" : option->get_type_name();
    if (option->get_positional()) {
      syntax.argument = type.empty() ? option->get_name() : type;
      continue;
    }
    for (const std::string& name : option->get_lnames())
      syntax.options.push_back({"--" + name, option->get_description(), type});
    for (const std::string& name : option->get_snames())
      syntax.options.push_back({"-" + name, option->get_description(), type});
  }
  for (const CLI::App* command : app.get_subcommands({}))
    syntax.commands.push_back(SyntaxOf(*command));
  return syntax;
}

absl::Status Completion(const Flags& flags) {
  Print(CompletionScript(flags.target));
  return absl::OkStatus();
}

class Parser {
 public:
  Parser() {
    app_.set_version_flag("--version", "pinnion " PINNION_VERSION);
    wire::AddEndpointFlags(app_, flags_.server);
    app_.add_option("--retry-seconds", flags_.retry_seconds,
                    "How long to keep trying a server that does not answer")
        ->type_name("N")
        ->envname("PINNION_RETRY_SECONDS");
    app_.add_flag("--json", flags_.json, "Print JSON lines");
    app_.fallthrough()->require_subcommand(0, 1);
    app_.failure_message([](const CLI::App* app, const CLI::Error& error) {
      const std::string text = wire::Printable(CLI::FailureMessage::simple(app, error));
      return text.starts_with("pinnion: ") ? text : "pinnion: " + text;
    });
    AddJobFileCommands();
    AddStoredJobCommands();
    AddModelCommands();
    AddServe();
    AddServerCommands();
    CLI::App* completion =
        Add("completion", Completion, "Print a shell's script for Tab completion");
    Choice(completion->add_option("SHELL", flags_.target, "The shell"), "bash|zsh|fish")
        ->required();
  }

  int Main(int argc, char** argv) {
    if (argc > 1 && argv[1] == kCompleteCommand) {
      Print(Complete(SyntaxOf(app_), std::vector<std::string>(argv + 2, argv + argc)));
      return 0;
    }
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : 2;
    }
    if (command_ == nullptr) {
      std::fputs(app_.help().c_str(), stderr);
      return 2;
    }
    const absl::Status status = Execute();
    if (!status.ok()) {
      std::fprintf(stderr, "pinnion: %s\n", wire::Printable(status.message()).c_str());
    }
    return ExitStatus(status);
  }

 private:
  absl::Status Execute() {
    // Checked here, since CLI11 ignores a variable that fails a check.
    if (!(flags_.retry_seconds.value_or(0) >= 0)) {
      return absl::InvalidArgumentError("--retry-seconds must be 0 or more");
    }
    if (command_ != Serve) {  // Which keeps a log.
      absl::InitializeLog();
      absl::SetStderrThreshold(absl::LogSeverity::kFatal);  // gRPC's errors also come as statuses.
    }
    absl::Status status = command_(flags_);
    // A reader that has gone wanted no more.
    const int error = OutputError();
    if (error != 0 && error != EPIPE)
      status.Update(FileError("write to", "standard output", error));
    return status;
  }

  // A command within another takes its place.
  CLI::App* Add(const char* name, Command command, const char* help, CLI::App* parent = nullptr) {
    return (parent == nullptr ? &app_ : parent)
        ->add_subcommand(name, help)
        ->preparse_callback([this, command](size_t) { command_ = command; });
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
    app->add_option("JOB", flags_.target, "A job file")->type_name("");
    Text(app, "--set", flags_.sets, "KEY=VALUE", "Change a constant or a key: stop.seconds=30")
        ->allow_extra_args(false);
    return app;
  }

  CLI::App* WithPriority(CLI::App* app) {
    app->add_option("--priority", flags_.priority,
                    "Greater goes before your other jobs: -100 to 100")
        ->transform(Decimal());
    return app;
  }

  CLI::App* WithRequestId(CLI::App* app) {
    Text(app, "--request-id", flags_.request_id, "TEXT",
         "A repeat of the command with this id finds the same job");
    return app;
  }

  CLI::App* WithTraining(CLI::App* app) {
    Text(WithJob(app), "--from", flags_.from, "DIR|ID",
         "Begin with this result's weights and, without JOB, take its job");
    return WithPriority(WithLabel(app, "A label by which to list and cancel jobs"));
  }

  CLI::App* WithId(CLI::App* app) {
    Text(app, "ID", flags_.target, "", "A job's id")->required();
    return app;
  }

  CLI::App* WithLabel(CLI::App* app, const char* help) {
    Text(app, "--label", flags_.label, "TEXT", help);
    return app;
  }

  CLI::App* WithFilter(CLI::App* app, const char* help) {
    Text(app, "--owner", flags_.owner, "NAME", "For an admin: only this token's jobs");
    return WithLabel(app, help);
  }

  CLI::App* WithIds(CLI::App* app) {
    Text(app, "ID", flags_.targets, "", "Jobs' ids");
    return WithFilter(app, "Every job with this label");
  }

  CLI::App* WithModel(CLI::App* app) {
    Text(app, "DIR|ID", flags_.target, "", "A folder of results, or a job's id")->required();
    app->add_option("--stage", flags_.stage, "At the end of this stage, counted from 0")
        ->transform(Decimal());
    return app;
  }

  void AddJobFileCommands() {
    CLI::App* examples = Add("examples", Examples, "List the examples, or write one to start from");
    CLI::Option* example = Text(examples, "NAME", flags_.target, "", "The example to write");
    Out(examples, "Write it here. Default: this folder")->needs(example);
    Add("schema", Schema, "Print the JSON Schema of a job file, for editors");
    WithJob(Add("check", Check, "Show a job as it is understood, and train nothing"))
        ->get_option("JOB")
        ->required();
    Out(WithRequestId(WithTraining(Add("run", Run, "Solve a job, and follow it to its end"))),
        "Write the results here");
    WithRequestId(WithTraining(Add("submit", Submit, "Queue a job, and print its id")));
    CLI::App* sweep = Add("sweep", Sweep, "Run a job with every combination of some values");
    Out(WithTraining(sweep), "Write the tables, and each run's results, here");
    Text(sweep, "--vary", flags_.vary, "KEY=A,B,...", "The values of one key: seed=1,2,3")
        ->allow_extra_args(false)
        ->required();
  }

  void AddStoredJobCommands() {
    WithId(Add("watch", Watch, "Follow a job to its end"));
    WithId(Add("show", Show, "Show a job"));
    CLI::App* list =
        WithFilter(Add("list", List, "List jobs, newest first"), "Only the jobs with this label");
    Choice(list->add_option("--state", flags_.state, "Only the jobs in this state"),
           "queued|running|succeeded|failed|cancelled");
    list->add_option("--limit", flags_.limit, "The most jobs to list; 0 is all")
        ->transform(Decimal())
        ->check(CLI::NonNegativeNumber)
        ->capture_default_str();
    WithIds(Add("cancel", Cancel, "Stop jobs, and keep their best models"));
    WithIds(Add("delete", Delete, "Remove jobs that have ended, with their files"));
    Out(WithId(Add("fetch", Fetch, "Copy a job's results")), "Write the results here")->required();
  }

  void AddModelCommands() {
    CLI::App* predict =
        WithModel(Add("predict", Predict, "Evaluate a model, as CSV, VTK or NumPy"));
    CLI::Option* points = Text(predict, "--points", flags_.points, "FILE.csv",
                               "At the rows of this file; - is standard input");
    predict->add_option("--grid", flags_.grid, "On a grid with this many points in each variable")
        ->transform(Decimal())
        ->excludes(points);
    Text(predict, "--expr", flags_.expressions, "TEXT", "Such as u_x. Default: every unknown")
        ->allow_extra_args(false);
    Text(predict, "--out,-o", flags_.out, "FILE", "Write a .csv, .npy, .vtu or .pvd file");
    CLI::App* report = Add("report", Report, "Draw a run, or compare several, in one HTML file");
    Text(report, "DIR", flags_.targets, "", "Folders of runs or sweeps")->required();
    Text(report, "--out,-o", flags_.out, "FILE.html", "Default for one folder: DIR/report.html");
    CLI::App* spectrum =
        WithModel(Add("spectrum", Spectrum, "Draw the Hessian's spectral density"));
    spectrum->add_option("--steps", flags_.steps, "Lanczos steps for each probe")
        ->transform(Decimal());
    spectrum->add_option("--probes", flags_.probes, "Random probes")->transform(Decimal());
    Out(WithRequestId(WithPriority(spectrum)),
        "Write spectrum.csv here. Default: DIR, or spectrum-ID");
  }

  void AddServe() {
    CLI::App* serve = Add("serve", Serve, "Start a server, and a worker for each GPU or the CPU");
    const auto add = [&](const char* flag, std::string& value, const char* type, const char* help) {
      wire::AddSetting(*serve, flag, value, type, help);
    };
    const auto server = [&](const char* flag, const char* type, const char* help) {
      add(flag, flags_.server_settings[flag], type, help);
    };
    const auto worker = [&](const char* flag, const char* type, const char* help) {
      add(flag, flags_.worker_settings[flag], type, help);
    };
    serve->add_flag_callback(
        "--private", [this] { command_ = ServePrivately; },
        "Print a private server's address and token, and end when standard input does");
    server("--listen", "HOST:PORT", "Where to serve gRPC");
    server("--metrics", "HOST:PORT", "Where to serve /metrics, or `off`");
    add("--database", flags_.database, "URL",
        "PostgreSQL in place of SQLite. Give one with a password in the variable");
    server("--tls-cert", "FILE", "The server's certificate chain");
    server("--tls-key", "FILE", "Its private key");
    wire::AddSwitch(*serve, "--behind-proxy", flags_.server_settings["--behind-proxy"],
                    "A proxy provides TLS");
    server("--retention-days", "N", "Delete jobs this long after they end");
    server("--lease-seconds", "N", "Take a job back from a worker that is silent this long");
    server("--max-attempts", "N", "Fail a job that has lost this many workers");
    server("--max-queued", "N", "The most jobs that one user may have waiting");
    worker("--name", "TEXT", "What to call the workers");
    worker("--threads", "N", "Each worker's threads");
    worker("--memory", "SIZE", "Each worker's memory");
    worker("--checkpoint-seconds", "N", "The time between a job's checkpoints");
    add("--log-format", flags_.log_format, "text|json", "The form of the log on standard error");
  }

  void AddServerCommands() {
    Add("health", Health, "Exit with 0 if the server is serving");
    const auto named = [&](CLI::App* app, const char* help) {
      Text(app, "NAME", flags_.target, "", help)->required();
      return app;
    };
    constexpr char kWorker[] = "A worker's id, or a name that workers share";
    CLI::App* workers = Add("workers", Workers, "List the server's workers, or drain some");
    named(Add("drain", Drain, "Have workers hand back their jobs, and take no more", workers),
          kWorker);
    named(Add("undrain", Undrain, "Let drained workers take jobs again", workers), kWorker);
    CLI::App* token = Add("token", nullptr, "Manage tokens, as an admin")->require_subcommand(1);
    CLI::App* create =
        named(Add("create", CreateToken, "Make a token, and print it", token), "Whose it is");
    Choice(create->add_option("--role", flags_.role, "What it allows"), "user|worker|admin")
        ->capture_default_str();
    Add("list", ListTokens, "List the tokens", token);
    named(Add("revoke", RevokeToken, "Refuse a token from now on", token), "The token's name");
  }

  CLI::App app_{"Solves differential equations with physics-informed neural networks.", "pinnion"};
  Flags flags_;
  Command command_ = nullptr;
};

}  // namespace
}  // namespace pinnion::client

int main(int argc, char** argv) {
  try {
    return pinnion::client::Parser().Main(argc, argv);
  } catch (const std::exception& exception) {
    std::fprintf(stderr, "pinnion: %s\n", pinnion::wire::Printable(exception.what()).c_str());
    return 1;
  }
}
