// The size of the processor's cache, for routines that work in blocks.
#pragma once

#include <unistd.h>

#include <cstdint>

#include "core/lasting.hpp"

namespace trine::detail::cpu {

/// Of one core. 0 or less if the system does not tell.
inline std::int64_t second_level_cache_bytes() {
#ifdef _SC_LEVEL2_CACHE_SIZE
  return lasting([] { return sysconf(_SC_LEVEL2_CACHE_SIZE); });
#else
  return 0;
#endif
}

}  // namespace trine::detail::cpu
