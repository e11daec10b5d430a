// One job as its user lives it, and what must be true of that whatever went wrong on the way.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "client/remote/api.h"

namespace pinnion::chaos {

struct Story {
  std::string id;
  std::vector<v1::Event> events;
  std::map<std::string, std::string> files;

  // The attempts that went on from a checkpoint.
  int resumes() const;
  const v1::Job& end() const { return events.back().job(); }
};

// Submits job `number`, follows it and fetches its files. No two numbers give the same results.
Story Live(const client::Api& api, int number);

// Each throws what is wrong.
// `stored` is the log as the server gives it afterwards.
void CheckLog(const Story& story, const std::vector<v1::Event>& stored);
void CheckResults(const Story& story, const Story& undisturbed);

}  // namespace pinnion::chaos
