// What the benchmark's parts share.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/rig/site.h"

namespace pinnion::bench {

// A running server, and a token of each role.
struct Service {
  explicit Service(rig::Database database);

  rig::Site site;
  rig::Server server = site.StartServer();
  std::string user_token;
  std::string worker_token;

  client::Api User() const { return rig::Site::Connect(server.address, user_token); }
};

// examples/wave.yaml with these changes.
v1::SubmitJobRequest Wave(const std::vector<std::string>& sets);
// One step of a small network.
v1::SubmitJobRequest ShortJob();

void PrintRow(const std::string& what, const std::string& figure);
// The median, the 99th percentile and the greatest of some times, which are in seconds.
std::string Spread(std::vector<double> seconds);
// Calls a second, when each of `threads` calls `call` with its own number, again and again.
double Rate(int threads, double seconds, const std::function<void(int)>& call);

// Each prints its rows.
void MeasureStart(const Service& service);
void MeasureCostToAJob(const Service& service);
// Copies the one job that the server has, which must have ended. The server is started again.
void StoreJobs(Service& service, int count);
void MeasureReads(const Service& service);
// It leaves jobs in the queue, which the next two need.
void MeasureSubmits(const Service& service);
void MeasureReports(const Service& service);
void MeasureWatchers(const Service& service, int watchers, int jobs);
void MeasureCommands();

}  // namespace pinnion::bench
