#include "backend/settings.hpp"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <thread>

#ifdef __linux__
#include <sched.h>
#endif

#include "core/lasting.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

// The cores' worth of time that a container may use, by cgroup version 2 or 1.
int core_quota() {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period)) {
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") >> quota;
    std::ifstream("/sys/fs/cgroup/cpu/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return max_thread_count;
  return static_cast<int>(std::min<std::int64_t>((quota + period - 1) / period, max_thread_count));
}

int allowed_cores() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof(cores), &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::thread::hardware_concurrency());
}

int initial_thread_count() {
  const std::string_view text = environment("TRINE_THREADS");
  if (text.empty()) return usable_cores();
  int count = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, count).ptr != end || count < 1 ||
      count > max_thread_count) {
    fail<ValueError>("TRINE_THREADS", "'", text, "' is not a count from 1 to ", max_thread_count);
  }
  return count;
}

bool is_on(const char* variable) {
  const std::string_view text = environment(variable);
  if (text.empty() || text == "on" || text == "1") return true;
  if (text == "off" || text == "0") return false;
  fail<ValueError>(variable, "'", text, "' is neither 'on' nor 'off'");
}

}  // namespace

int usable_cores() { return std::clamp(allowed_cores(), 1, core_quota()); }

int machine_cores() {
  return lasting([] { return usable_cores(); });
}

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Settings& settings() {
  return lasting([] {
    return Settings{.thread_count = initial_thread_count(),
                    .fusion = is_on("TRINE_FUSION"),
                    .vendor_routines = is_on("TRINE_VENDOR")};
  });
}

}  // namespace trine::detail
