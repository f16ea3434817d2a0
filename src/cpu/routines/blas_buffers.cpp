// OpenBLAS's own pool ends the process when it cannot grow, has a lock that fork does not wait for,
// and is unmapped at exit under any thread that still uses it. The linker sends its calls here.
#include "cpu/routines/blas_buffers.hpp"

#ifdef TRINE_BLAS_BUFFER_BYTES
#include <sys/mman.h>

#include <new>
#include <utility>

#include "core/brief_mutex.hpp"
#include "core/lasting.hpp"
#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

namespace {

class BlasBuffers {
 public:
  static BlasBuffers& instance() {
    return lasting([] { return BlasBuffers(); });
  }

  void* take() {
    if (const std::scoped_lock lock(mutex_); idle_ != nullptr) {
      return std::exchange(idle_, idle_->next);
    }
    return obtain_working_memory(bytes, [](std::size_t length) {
      void* pages =
          mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      return pages == MAP_FAILED ? nullptr : pages;
    });
  }

  void give_back(void* buffer) noexcept {
    const std::scoped_lock lock(mutex_);
    idle_ = new (buffer) Idle{idle_};
  }

  void release() noexcept {
    const std::scoped_lock lock(mutex_);
    while (idle_ != nullptr) munmap(std::exchange(idle_, idle_->next), bytes);
  }

 private:
  static constexpr std::size_t bytes = TRINE_BLAS_BUFFER_BYTES;

  struct Idle {
    Idle* next;
  };

  BriefMutex mutex_;
  Idle* idle_ = nullptr;
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" void* __wrap_blas_memory_alloc(int /*position*/) {
  return BlasBuffers::instance().take();
}
extern "C" void __wrap_blas_memory_free(void* buffer) { BlasBuffers::instance().give_back(buffer); }
// NOLINTEND(readability-identifier-naming)

void release_blas_buffers() { BlasBuffers::instance().release(); }

}  // namespace trine::detail::cpu

#else

void trine::detail::cpu::release_blas_buffers() {}

#endif
