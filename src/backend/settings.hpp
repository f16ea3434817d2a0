// Process-wide switches and counters.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace trine::detail {

inline constexpr int max_thread_count = 1024;

struct Settings {
  std::atomic<int> thread_count{1};
  std::atomic<bool> fusion{true};
  std::atomic<bool> vendor_routines{true};
  std::atomic<bool> tf32{false};
};

/// Read from the environment at first use. Throws ValueError for a value that makes no sense.
Settings& settings();

/// The cores that the process may run on, or its control group's share of them if that is less.
int usable_cores();
/// That count at the first call, for choices that must not change while the process runs.
int machine_cores();

/// An environment variable's value; empty if it is not set.
std::string_view environment(const char* name);

/// The fields of Stats. A back end counts its own launches, compiles and disk-cache hits; Backend
/// counts the rest.
struct Counters {
  std::atomic<std::int64_t> launches{0};
  std::atomic<std::int64_t> compiles{0};
  std::atomic<std::int64_t> disk_cache_hits{0};
  std::atomic<std::int64_t> bytes_allocated{0};
  std::atomic<std::int64_t> transfers_to_host{0};
  std::atomic<std::int64_t> transfers_from_host{0};
};

inline Counters counters;

inline void count(std::atomic<std::int64_t>& counter, std::int64_t amount = 1) {
  counter.fetch_add(amount, std::memory_order_relaxed);
}

}  // namespace trine::detail
