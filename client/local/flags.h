// The command line, as it was parsed.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/wire/endpoint.h"

namespace pinnion::client {

// Each command reads the flags that it declares.
struct Flags {
  wire::Endpoint server = {.address = ""};
  std::optional<double> retry_seconds;
  bool json = false;
  std::string target;  // JOB, ID, DIR|ID, or the name of a worker, a token or a shell.
  std::vector<std::string> targets;
  std::vector<std::string> sets;
  std::vector<std::string> vary;
  std::string label;
  std::string from;
  int priority = 0;
  std::string request_id;
  std::string out;
  std::string state;
  std::string owner;
  int64_t limit = 50;
  std::string points;
  std::optional<int64_t> grid;
  std::vector<std::string> expressions;
  std::optional<int> stage;
  std::optional<int> steps;
  std::optional<int> probes;
  std::string role = "user";
  // What `serve` passes on, by the names of the flags. The programs that get them check them.
  std::map<std::string, std::string> server_settings;
  std::map<std::string, std::string> worker_settings;
  std::string database;
  std::string log_format = "text";
};

}  // namespace pinnion::client
