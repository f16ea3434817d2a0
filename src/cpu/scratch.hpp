// Working memory for the span of one call.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/layout.hpp"
#include "cpu/cache.hpp"

namespace trine::detail::cpu {

/// Calls `obtain`, which gives null if it has no room, and again once the CPU's caches are freed.
/// Then throws MemoryError.
void* obtain_working_memory(std::size_t bytes, void* (*obtain)(std::size_t));

/// Hands out uninitialised, aligned memory: from itself, so usually from the stack, and from the
/// heap once that is used up. All of it is freed together.
class Scratch {
 public:
  // Not defaulted, so that no form of initialisation clears the buffer.
  Scratch() {}  // NOLINT(modernize-use-equals-default)
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() = default;

  template <class T = std::byte>
  T* take(std::int64_t count) {
    const std::int64_t bytes = round_up(count * std::int64_t{sizeof(T)}, cache_line);
    if (used_ + bytes > std::ssize(local_)) [[unlikely]]
      return reinterpret_cast<T*>(take_from_heap(bytes));
    used_ += bytes;
    return reinterpret_cast<T*>(local_.data() + used_ - bytes);
  }

 private:
  struct alignas(cache_line) Line {
    std::array<std::byte, cache_line> bytes;
  };

  /// Throws MemoryError.
  std::byte* take_from_heap(std::int64_t bytes);

  alignas(cache_line) std::array<std::byte, std::size_t{48} << 10U> local_;
  std::int64_t used_ = 0;
  std::vector<std::unique_ptr<Line[]>> blocks_;
};

}  // namespace trine::detail::cpu
