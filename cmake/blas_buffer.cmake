# Sets TRINE_BLAS_BUFFER_BYTES to the size of the buffers that the archive of OpenBLAS works in, or
# to 0 if that cannot be found. It is chosen when OpenBLAS is built, and no header tells it.
function(trine_measure_blas_buffer archive)
  if(TRINE_BLAS_BUFFER_ARCHIVE STREQUAL archive)
    return()
  endif()
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/blas_buffer_probe.cpp)
  file(WRITE ${probe} [[
    #include <sys/types.h>
    #include <cstdio>
    #include <cstdlib>
    static volatile bool has_begun = false;
    extern "C" {
    void* blas_memory_alloc(int);
    void* __real_mmap(void*, size_t, int, int, int, off_t);
    int __wrap_blas_thread_init() { return 0; }
    void* __wrap_mmap(void* at, size_t length, int access, int flags, int file, off_t offset) {
      if (!has_begun) return __real_mmap(at, length, access, flags, file, offset);
      std::printf("mapped %zu\n", length);
      std::fflush(stdout);
      std::_Exit(0);
    }
    }
    int main() {
      has_begun = true;
      blas_memory_alloc(0);
    }
  ]])
  set(output "")
  if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
    try_run(trine_probe_status trine_probe_built ${CMAKE_CURRENT_BINARY_DIR} ${probe}
            LINK_OPTIONS -Wl,--wrap=mmap,--wrap=blas_thread_init
            LINK_LIBRARIES ${archive} Threads::Threads RUN_OUTPUT_VARIABLE output)
  endif()
  set(bytes 0)
  if(output MATCHES "mapped ([0-9]+)")
    set(bytes ${CMAKE_MATCH_1})
  else()
    message(WARNING "The size of OpenBLAS's buffers is unknown, so it keeps its own. "
                    "docs/reliability.md says what that costs.")
  endif()
  set(TRINE_BLAS_BUFFER_BYTES ${bytes} CACHE INTERNAL "")
  set(TRINE_BLAS_BUFFER_ARCHIVE ${archive} CACHE INTERNAL "")
endfunction()
