#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <set>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "cpu/parallel.hpp"
#include "support/thread_count.hpp"

namespace trine::detail::cpu {
namespace {

using test::ThreadCount;

// The marks are not atomic, so ThreadSanitizer checks that the pool orders them.
bool visits_each_once(std::int64_t count, std::int64_t grain) {
  std::vector<int> marks(static_cast<std::size_t>(count));
  parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) ++marks[i];
  });
  return std::ranges::count(marks, 1) == count;
}

// Every range waits until `expected` threads have one, so the pool must supply that many.
std::size_t threads_that_join(std::size_t expected) {
  std::mutex mutex;
  std::set<std::thread::id> seen;
  const auto arrive = [&] {
    const std::scoped_lock lock(mutex);
    seen.insert(std::this_thread::get_id());
    return seen.size();
  };
  parallel_for(1000, 1, [&](std::int64_t, std::int64_t) {
    while (arrive() < expected) std::this_thread::yield();
  });
  return seen.size();
}

TEST(Pool, CoversEveryRange) {
  for (const int threads : {1, 2, 7}) {
    const ThreadCount count(threads);
    for (std::int64_t size = 0; size < 300; ++size) {
      ASSERT_TRUE(visits_each_once(size, 1 + size % 5)) << size << " on " << threads;
    }
    EXPECT_TRUE(visits_each_once(1000003, 100));
  }
}

TEST(Pool, UsesExactlyTheThreadCount) {
  for (const int threads : {6, 2, 1, 4}) {
    const ThreadCount count(threads);
    EXPECT_EQ(threads_that_join(threads), threads);
  }
}

TEST(Pool, ThrowsTheFirstFailureAndWorksAfterwards) {
  const ThreadCount count(4);
  for (int first = 0; first < 1000; first += 37) {
    std::string message;
    try {
      parallel_for(1000, 1, [&](std::int64_t begin, std::int64_t end) {
        if (end > first)
          throw std::runtime_error(std::to_string(std::max<std::int64_t>(begin, first)));
      });
    } catch (const std::runtime_error& error) {
      message = error.what();
    }
    EXPECT_EQ(message, std::to_string(first));
    EXPECT_TRUE(visits_each_once(100, 1));
  }
}

TEST(Pool, ServesNestedLoopsAndManyCallers) {
  const ThreadCount count(3);
  std::atomic<int> failures{0};
  std::vector<std::thread> callers(8);
  for (std::thread& caller : callers) {
    caller = std::thread([&] {
      for (int round = 0; round < 200; ++round) {
        parallel_for(
            6, 1, [&](std::int64_t, std::int64_t) { failures += visits_each_once(64, 2) ? 0 : 1; });
      }
    });
  }
  for (std::thread& caller : callers) caller.join();
  EXPECT_EQ(failures, 0);
}

TEST(Pool, WorksInAForkedChild) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer does not let a forked child start threads";
#endif
  if (std::getenv("QEMU_LD_PREFIX") != nullptr) {
    GTEST_SKIP() << "qemu aborts when the forked child of a threaded program starts a thread";
  }
  const ThreadCount count(3);
  ASSERT_EQ(threads_that_join(3), 3);
  const pid_t child = fork();
  if (child == 0) _exit(threads_that_join(3) == 3 && visits_each_once(1000, 1) ? 0 : 1);
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(Pool, ServesHandlersThatRunAtExit) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    set_thread_count(3);
    std::atexit([] { _exit(threads_that_join(3) == 3 ? 0 : 1); });
    threads_that_join(3);
    std::exit(2);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace trine::detail::cpu
