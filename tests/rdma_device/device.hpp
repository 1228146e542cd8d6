#pragma once

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <future>
#include <mutex>
#include <thread>

#include <rdma/expect.hpp>

inline std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Long enough for an emulated guest on a loaded machine.
inline rdma::connection_options patient(rdma::rendezvous way = rdma::rendezvous::tcp) {
  return {setting("FULLRATE_RDMA_PORT"), 60s, {}, way};
}

inline fr::measure_options briefly() { return {20ms}; }

/// Two channels between threads, as an MPI would provide.
inline std::pair<rdma::channel, rdma::channel> channel_pair() {
  struct box {
    std::mutex mutex;
    std::condition_variable filled;
    std::deque<std::string> messages;
  };
  const auto end = [](const std::shared_ptr<box>& out, const std::shared_ptr<box>& in) {
    const auto send = [out](std::string_view text, fr::seconds) {
      const std::lock_guard lock{out->mutex};
      out->messages.emplace_back(text);
      out->filled.notify_one();
    };
    const auto receive = [in](fr::seconds timeout) -> std::optional<std::string> {
      std::unique_lock lock{in->mutex};
      if (!in->filled.wait_for(lock, timeout, [&] { return !in->messages.empty(); })) return {};
      std::string text = std::move(in->messages.front());
      in->messages.pop_front();
      return text;
    };
    return rdma::channel{send, receive};
  };
  const auto there = std::make_shared<box>();
  const auto back = std::make_shared<box>();
  return {end(there, back), end(back, there)};
}

inline std::future<rdma::served> in_background(std::function<rdma::served()> serve) {
  return std::async(std::launch::async, std::move(serve));
}

/// Host memory that the test can still reach.
struct visible_memory {
  rdma::memory held;
  rdma::allocator allocator() {
    return [this](fr::bytes size) { return held = rdma::detail::host_memory(size, {}); };
  }
  char* data() const { return static_cast<char*>(held.address); }
};
