// The sizes of the processor's caches.
#pragma once

#include <unistd.h>

#include <cstdint>

namespace trine::detail::cpu {

/// Of one core. 0 or less if the system does not tell.
inline std::int64_t second_level_cache_bytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  static const std::int64_t bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
  return bytes;
#else
  return 0;
#endif
}

/// What one core can use. 0 or less if the system does not tell.
inline std::int64_t last_level_cache_bytes() {
#if defined(_SC_LEVEL3_CACHE_SIZE) && defined(__x86_64__)
  // For AMD's processors the system may add up the caches of all the dies.
  static const std::int64_t bytes = __builtin_cpu_is("intel") ? sysconf(_SC_LEVEL3_CACHE_SIZE) : 0;
  return bytes;
#else
  return 0;
#endif
}

}  // namespace trine::detail::cpu
