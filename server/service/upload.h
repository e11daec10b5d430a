// The files that come with one request, and the limits on them.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "pinnion/v1/job.pb.h"

namespace pinnion::service {

// The bytes of each file, by name.
using Files = std::map<std::string, std::string>;

inline constexpr size_t kMaxFiles = 256;

// The memory that a server's requests hold. A caller may stall for ever, so no token may have all
// of it, and each may always have a little. Safe on any thread.
class Budget {
 public:
  // The bytes count even if they are refused, until they are given back.
  absl::Status Take(const std::string& token, int64_t bytes);
  void GiveBack(const std::string& token, int64_t bytes) { Take(token, -bytes).IgnoreError(); }

 private:
  std::mutex mutex_;
  std::map<std::string, int64_t> by_token_;
  int64_t in_all_ = 0;
};

// It counts against the budget for as long as it lives.
class Upload {
 public:
  Upload(Budget& budget, std::string token) : budget_(budget), token_(std::move(token)) {}
  Upload(const Upload&) = delete;
  ~Upload() { budget_.GiveBack(token_, bytes_); }

  // Refuses the chunk that passes a limit.
  absl::Status Add(const v1::Chunk& chunk);
  // Counts something else that the request holds.
  absl::Status Hold(int64_t bytes);
  Files Take() { return std::move(files_); }

 private:
  Budget& budget_;
  const std::string token_;
  Files files_;
  int64_t bytes_ = 0;
};

}  // namespace pinnion::service
