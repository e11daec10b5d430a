// What every gRPC call goes through: the token, the metrics, and its status.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "server/service/parts.h"
#include "server/wire/channel.h"
#include "server/wire/macros.h"
#include "server/wire/token.h"

namespace pinnion::service {

inline absl::Status Authenticate(const Parts& parts, const grpc::ServerContextBase& context) {
  const auto entry = context.client_metadata().find(wire::kAuthorization);
  if (entry == context.client_metadata().end()) {
    return absl::UnauthenticatedError("send the metadata `authorization: Bearer TOKEN`");
  }
  if (wire::SameSecret({entry->second.data(), entry->second.size()}, wire::kBearer + parts.token)) {
    return absl::OkStatus();
  }
  return absl::UnauthenticatedError("the token is not this server's");
}

// Runs `body` on the caller's thread. No request may end the server, so exceptions stop here.
inline grpc::Status Handle(Parts& parts, const grpc::ServerContextBase& context, const char* method,
                           absl::FunctionRef<absl::Status()> body) {
  const absl::Time start = absl::Now();
  absl::Status status = Authenticate(parts, context);
  try {
    if (status.ok()) status = body();
  } catch (const std::exception& exception) {
    status = absl::InternalError(exception.what());
  }
  parts.metrics.CountCall(method, status.code(), absl::Now() - start);
  return wire::ToGrpc(status);
}

template <typename Stream, typename Response>
absl::Status Send(Stream& stream, const Response& response) {
  return stream.Write(response) ? absl::OkStatus() : absl::CancelledError("the caller has gone");
}

// A sink that sends each chunk as a response.
template <typename Response, template <typename> typename Writer>
auto ChunksTo(Writer<Response>& writer) {
  return [&writer](v1::Chunk chunk) {
    Response response;
    *response.mutable_chunk() = std::move(chunk);
    return Send(writer, response);
  };
}

// A stream that mostly waits, and holds no thread while it does. It asks its source for a response
// when the last has been written and when its topic has news, so a slow reader delays only itself.
template <typename Response>
class Feed : public grpc::ServerWriteReactor<Response> {
 public:
  // Gives a response, or none for now, or OutOfRange at the end. Never called twice at once, and
  // destroyed when the call is over.
  using Source = std::function<absl::StatusOr<std::optional<Response>>()>;

  static Feed* Start(Parts& parts, const grpc::ServerContextBase& context, const char* method,
                     const std::string& topic, absl::FunctionRef<absl::StatusOr<Source>()> open) {
    const std::shared_ptr<Feed> feed(new Feed(parts, method));
    feed->self_ = feed;
    const absl::Status allowed = Authenticate(parts, context);
    absl::StatusOr<Source> source = allowed.ok() ? open() : allowed;
    if (source.ok()) {
      feed->source_ = *std::move(source);
      feed->subscription_ = parts.notifier.Subscribe(topic, [weak = std::weak_ptr(feed)] {
        if (const auto alive = weak.lock()) alive->Wake(false);
      });
      feed->Pump();
    } else {
      feed->End(source.status());
    }
    return feed.get();
  }

  void OnWriteDone(bool ok) override { ok ? Pump() : End(absl::CancelledError()); }
  void OnCancel() override { Wake(true); }
  void OnDone() override {
    source_ = nullptr;
    subscription_.reset();
    self_.reset();
  }

 private:
  Feed(Parts& parts, const char* method) : parts_(parts), method_(method) {}

  void Wake(bool cancelled) {
    {
      const std::scoped_lock lock(mutex_);
      cancelled_ |= cancelled;
      woken_ = true;
      if (std::exchange(busy_, true)) return;
    }
    Pump();
  }

  // Only the thread that set busy_, or finished the write that it started, may call this.
  void Pump() {
    std::unique_lock lock(mutex_);
    do {
      woken_ = false;
      const bool cancelled = cancelled_;
      lock.unlock();
      if (cancelled) return End(absl::CancelledError());
      absl::StatusOr<std::optional<Response>> next = source_();
      if (!next.ok())
        return End(absl::IsOutOfRange(next.status()) ? absl::OkStatus() : next.status());
      if (next->has_value()) {
        response_ = **std::move(next);
        return this->StartWrite(&response_);
      }
      lock.lock();
    } while (woken_);
    busy_ = false;
  }

  // busy_ stays set, so nothing follows.
  void End(const absl::Status& status) {
    parts_.metrics.CountCall(method_, status.code(), absl::Now() - start_);
    this->Finish(wire::ToGrpc(status));
  }

  Parts& parts_;
  const char* const method_;
  const absl::Time start_ = absl::Now();
  std::shared_ptr<Feed> self_;
  std::shared_ptr<void> subscription_;
  Source source_;
  Response response_;

  std::mutex mutex_;  // Guards the three flags.
  bool busy_ = true;
  bool woken_ = false;
  bool cancelled_ = false;
};

}  // namespace pinnion::service
