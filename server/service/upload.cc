#include "server/service/upload.h"

#include "absl/strings/str_cat.h"
#include "server/wire/macros.h"
#include "server/wire/protocol.h"

namespace pinnion::service {
namespace {

constexpr size_t kMaxNameBytes = 4096;
constexpr int64_t kInAllBytes = 2 * wire::kMaxUploadBytes;
// The largest request fits, with its prediction.
constexpr int64_t kShareBytes = wire::kMaxUploadBytes + (int64_t{1} << 30);
// Room for usual work, whatever others hold.
constexpr int64_t kAssuredBytes = 64 << 20;

}  // namespace

absl::Status Budget::Take(const std::string& token, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  in_all_ += bytes;
  const int64_t held = by_token_[token] += bytes;
  if (held > kShareBytes) {
    return absl::ResourceExhaustedError(absl::StrCat("one token's requests may hold ",
                                                     kShareBytes >> 30, " GiB at once: try again"));
  }
  if (held <= kAssuredBytes || in_all_ <= kInAllBytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat("the server is busy with ", kInAllBytes >> 30,
                                                   " GiB of other requests: try again"));
}

absl::Status Upload::Add(const v1::Chunk& chunk) {
  if (bytes_ + chunk.data().size() > wire::kMaxUploadBytes || chunk.name().size() > kMaxNameBytes ||
      (files_.size() == kMaxFiles && !files_.contains(chunk.name()))) {
    return absl::InvalidArgumentError(
        absl::StrCat("a request may carry ", kMaxFiles, " files and ", wire::kMaxUploadBytes >> 30,
                     " GiB, under names of ", kMaxNameBytes, " bytes"));
  }
  RETURN_IF_ERROR(Hold(std::ssize(chunk.data())));
  files_[chunk.name()] += chunk.data();
  return absl::OkStatus();
}

absl::Status Upload::Hold(int64_t bytes) {
  bytes_ += bytes;
  return budget_.Take(token_, bytes);
}

}  // namespace pinnion::service
