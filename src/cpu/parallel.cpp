#include "cpu/parallel.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "backend/interruption.hpp"
#include "backend/settings.hpp"
#include "core/lasting.hpp"
#include "cpu/cache.hpp"

namespace trine::detail::cpu {

namespace {

// A piece is a third of what is left of a share. So there are few pieces to set up, and the last
// ones, which the other threads wait for, are short. None is below a 64th of the share.
constexpr std::int64_t piece_divisor = 3;
constexpr std::int64_t least_piece_divisor = 64;
// A thread that waits spins for the gap between two kernels of one evaluation. It then stays ready,
// but gives way to other threads, for as long as a program takes to record the next evaluation.
constexpr std::chrono::microseconds spin_time{50};
constexpr std::chrono::microseconds ready_time{1000};

void relax() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Whether the condition came true within ready_time.
template <class Condition>
bool spin_until(Condition condition) {
  if (condition()) return true;
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    for (int turn = 0; turn < 64; ++turn) {
      if (condition()) return true;
      relax();
    }
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > ready_time) return false;
    if (waited > spin_time) std::this_thread::yield();
  }
}

// Runs one loop at a time. The caller works too, and never waits for a worker that has not joined
// in, so a sleeping or descheduled worker costs nothing but its help.
class ThreadPool {
 public:
  // False if another loop is running.
  bool try_run(std::int64_t count, std::int64_t grain, RangeFunction function, int threads) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    threads = static_cast<int>(std::min<std::int64_t>(threads, count / grain));
    open(count, grain, function, start_workers(threads - 1) + 1);
    work(0);
    close();
    const std::exception_ptr error = std::exchange(error_, nullptr);
    busy_.store(false, std::memory_order_release);
    if (error) std::rethrow_exception(error);
    return true;
  }

 private:
  // The gate's fields, from the lowest bits: the workers inside, the threads wanted (0 while it is
  // closed), and the loop's number.
  static constexpr unsigned field_bits = 16;
  static constexpr std::uint64_t field_mask = (1U << field_bits) - 1;
  static int inside(std::uint64_t gate) { return static_cast<int>(gate & field_mask); }
  static int wanted(std::uint64_t gate) {
    return static_cast<int>((gate >> field_bits) & field_mask);
  }
  static std::uint64_t number(std::uint64_t gate) { return gate >> (2 * field_bits); }

  // Each thread starts on the same part of every loop, which its cache may still hold.
  struct alignas(cache_line) Share {
    std::atomic<std::int64_t> next{0};
    std::int64_t end = 0;
  };

  int start_workers(int needed) {
    try {
      for (; workers_ < needed; ++workers_)
        std::thread(&ThreadPool::serve, this, workers_ + 1).detach();
    } catch (const std::exception&) {
      return workers_;  // The system has no more threads to give.
    }
    return needed;
  }

  void open(std::int64_t count, std::int64_t grain, RangeFunction function, int threads) {
    function_ = function;
    callers_flag_ = watched_flag;
    threads_ = threads;
    least_piece_ = std::max(grain, count / threads / least_piece_divisor);
    first_failure_.store(count, std::memory_order_relaxed);
    std::int64_t end = 0;
    for (int thread = 0; thread < threads; ++thread) {
      shares_[thread].next.store(end, std::memory_order_relaxed);
      end += (count - end) / (threads - thread);
      shares_[thread].end = end;
    }
    const std::uint64_t next = number(gate_.load(std::memory_order_relaxed)) + 1;
    gate_.store((next << (2 * field_bits)) | (static_cast<std::uint64_t>(threads) << field_bits));
    if (lowest_sleeper_.load() < threads) {
      const std::scoped_lock lock(mutex_);
      lowest_sleeper_.store(max_thread_count);
      woken_threads_ = threads;
      wake_.notify_all();
    }
  }

  void close() {
    gate_.fetch_and(~(field_mask << field_bits));
    const auto all_left = [&] { return inside(gate_.load()) == 0; };
    if (spin_until(all_left)) return;
    std::unique_lock lock(mutex_);
    caller_sleeps_.store(true);
    done_.wait(lock, all_left);
    caller_sleeps_.store(false);
  }

  // Does the thread's own share, and then what is left of the others.
  void work(int thread) {
    for (int turn = 0; turn < threads_; ++turn) {
      Share& share = shares_[(thread + turn) % threads_];
      for (std::int64_t begin = share.next.load(std::memory_order_relaxed); begin < share.end;) {
        const std::int64_t left = share.end - begin;
        const std::int64_t end = left < 2 * least_piece_
                                     ? share.end
                                     : begin + std::max(least_piece_, left / piece_divisor);
        if (!share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed)) continue;
        run_piece(begin, end);
        begin = end;
      }
    }
  }

  void run_piece(std::int64_t begin, std::int64_t end) noexcept {
    if (begin > first_failure_.load(std::memory_order_relaxed)) return;
    try {
      function_.call(function_.body, begin, end);
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      if (begin > first_failure_.load(std::memory_order_relaxed)) return;
      first_failure_.store(begin, std::memory_order_relaxed);
      error_ = std::current_exception();
    }
  }

  void serve(int thread) {
    std::uint64_t served = 0;
    std::uint64_t gate = 0;
    const auto is_called = [&] {
      gate = gate_.load();
      return number(gate) != served && thread < wanted(gate);
    };
    for (;;) {
      while (!spin_until(is_called)) sleep(thread, is_called);
      if (!gate_.compare_exchange_strong(gate, gate + 1)) continue;
      served = number(gate);
      watched_flag = callers_flag_;
      work(thread);
      if (inside(gate_.fetch_sub(1)) == 1 && caller_sleeps_.load()) {
        const std::scoped_lock lock(mutex_);
        done_.notify_one();
      }
    }
  }

  // A worker that wakes too late for one loop must stay up for the next, or a run of short loops
  // would pay for waking it each time and never have its help.
  template <class Condition>
  void sleep(int thread, Condition is_called) {
    std::unique_lock lock(mutex_);
    do {
      lowest_sleeper_.store(std::min(lowest_sleeper_.load(), thread));
      if (is_called()) return;
      wake_.wait(lock);
    } while (thread >= woken_threads_);
  }

  std::atomic<bool> busy_{false};
  int workers_ = 0;

  alignas(cache_line) std::atomic<std::uint64_t> gate_{0};
  RangeFunction function_{};
  const std::atomic<bool>* callers_flag_ = nullptr;
  std::int64_t least_piece_ = 0;
  int threads_ = 0;

  alignas(cache_line) std::atomic<std::int64_t> first_failure_{0};
  std::atomic<int> lowest_sleeper_{max_thread_count};
  std::atomic<bool> caller_sleeps_{false};
  int woken_threads_ = 0;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable done_;
  std::array<Share, max_thread_count> shares_;
};

ThreadPool& pool() {
  return lasting([] { return ThreadPool(); });
}

// A forked child has none of the pool's threads, and may find its lock held.
[[maybe_unused]] const int pool_renewal =
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&pool()); });

}  // namespace

void run_on_pool(std::int64_t count, std::int64_t grain, RangeFunction function) {
  const int threads = settings().thread_count.load(std::memory_order_relaxed);
  if (threads == 1 || !pool().try_run(count, grain, function, threads)) {
    function.call(function.body, 0, count);
  }
}

}  // namespace trine::detail::cpu
