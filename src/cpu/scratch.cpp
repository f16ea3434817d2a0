#include "cpu/scratch.hpp"

#include <new>

#include "backend/registry.hpp"
#include "backend/undertakings.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::cpu {

void* obtain_working_memory(std::size_t bytes, void* (*obtain)(std::size_t)) {
  undertake(Undertaking::allocation);
  if (void* memory = obtain(bytes)) return memory;
  backend_of(Device()).allocator().release_cache();
  if (void* memory = obtain(bytes)) return memory;
  fail<MemoryError>("allocate", "cpu has no room for ", format_bytes(bytes), " of working memory");
}

std::byte* Scratch::take_from_heap(std::int64_t bytes) {
  const auto new_lines = [](std::size_t length) -> void* {
    return new (std::nothrow) Line[length / sizeof(Line)];
  };
  std::unique_ptr<Line[]> block(
      static_cast<Line*>(obtain_working_memory(static_cast<std::size_t>(bytes), new_lines)));
  blocks_.push_back(std::move(block));
  return blocks_.back()[0].bytes.data();
}

}  // namespace trine::detail::cpu
