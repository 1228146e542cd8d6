#pragma once

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include <fullrate/core/limits.hpp>
#include <fullrate/core/workload.hpp>

namespace fullrate::host::detail {

using namespace fullrate::detail;

/// A thread pinned to each of some CPUs, asleep between jobs. The caller's own thread only waits,
/// so its affinity is never touched.
class team {
 public:
  using job = std::function<void(std::size_t member)>;

  explicit team(const std::vector<int>& cpus) : spans_(cpus.size()) {
    threads_.reserve(cpus.size());
    try {
      for (const int cpu : cpus) {
        threads_.emplace_back([this, cpu, member = threads_.size()] { serve(member, cpu); });
      }
    } catch (const std::system_error& failure) {
      stop();
      throw errno_error(error_kind::system, "cannot start " + counted(cpus.size(), "thread"),
                        failure.code().value(), "use fewer, or raise `ulimit -u`");
    }
  }
  team(const team&) = delete;
  team& operator=(const team&) = delete;
  ~team() { stop(); }

  std::size_t size() const { return spans_.size(); }

  /// Runs `work`, which must not throw, on all at once. Returns the time from the first start to
  /// the last finish.
  seconds run(const job& work) {
    std::unique_lock lock{mutex_};
    job_ = &work;
    awake_ = 0;
    finished_ = 0;
    ++round_;
    started_.notify_all();
    done_.wait(lock, [&] { return finished_ == size(); });
    span whole = spans_.front();
    for (const span& one : spans_)
      whole = {std::min(whole.start, one.start), std::max(whole.end, one.end)};
    return whole.end - whole.start;
  }

 private:
  struct span {
    clock::time_point start;
    clock::time_point end;
  };

  void serve(std::size_t member, int cpu) {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, nullptr);  // the application's signals are not for us
    pin_this_thread(cpu);
    std::unique_lock lock{mutex_};
    for (std::uint64_t seen = 0;; ++seen) {
      started_.wait(lock, [&] { return round_ != seen; });
      if (job_ == nullptr) return;
      lock.unlock();
      // Waking takes tens of microseconds, so the members meet once more before the clock starts.
      // Yielding at once would hand a busy neighbour a whole time slice.
      ++awake_;
      for (const stopwatch waiting; awake_ < size();) {
        if (waiting.elapsed() > seconds{0.02}) std::this_thread::yield();
      }
      const auto start = clock::now();
      (*job_)(member);
      const auto end = clock::now();
      lock.lock();
      spans_[member] = {start, end};
      if (++finished_ == size()) done_.notify_one();
    }
  }

  void stop() {
    {
      const std::lock_guard lock{mutex_};
      job_ = nullptr;
      ++round_;
    }
    started_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  std::mutex mutex_;
  std::condition_variable started_;
  std::condition_variable done_;
  const job* job_ = nullptr;
  std::uint64_t round_ = 0;
  std::size_t finished_ = 0;
  std::atomic<std::size_t> awake_{0};
  std::vector<span> spans_;
  std::vector<std::thread> threads_;
};

}  // namespace fullrate::host::detail
