#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>

#include <fullrate/gpu/detail/runtime.hpp>

namespace fullrate::gpu::detail {

/// Holds a stream while work is queued behind it, so that the work then runs back to back and the
/// cost of launching it is not timed. Queueing can itself wait for the stream: while a kernel is
/// loaded, under a profiler, or in code that synchronises. So the gate also opens by itself.
class gate {
 public:
  explicit gate(cudaStream_t stream) {
    auto ticket = std::make_unique<std::shared_ptr<latch>>(latch_);
    require(cudaLaunchHostFunc(stream, hold, ticket.get()), "cannot hold the stream");
    static_cast<void>(ticket.release());  // now hold's, which may outlive us
  }
  gate(const gate&) = delete;
  gate& operator=(const gate&) = delete;
  ~gate() { open(); }

  /// Returns whether it was still holding.
  bool open() noexcept {
    const std::lock_guard<std::mutex> lock{latch_->guard};
    const bool held = !latch_->open;
    latch_->open = true;
    latch_->opened.notify_one();
    return held;
  }

 private:
  struct latch {
    std::mutex guard;
    std::condition_variable opened;
    bool open = false;
  };

  static void CUDART_CB hold(void* ticket) {
    const std::unique_ptr<std::shared_ptr<latch>> owned{
        static_cast<std::shared_ptr<latch>*>(ticket)};
    latch& state = **owned;
    std::unique_lock<std::mutex> lock{state.guard};
    state.opened.wait_for(lock, std::chrono::milliseconds{20}, [&] { return state.open; });
    state.open = true;
  }

  std::shared_ptr<latch> latch_ = std::make_shared<latch>();
};

}  // namespace fullrate::gpu::detail
