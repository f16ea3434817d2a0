find_package(hwy 1.4 REQUIRED)
find_package(sleef REQUIRED)
target_link_libraries(trine_cpu PRIVATE hwy::hwy)
target_link_libraries(trine_internal INTERFACE hwy::hwy hwy::hwy_contrib sleef::sleef)
if(sleef_VERSION VERSION_LESS 3.9)
  set_source_files_properties(cpu/loops/elementary.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                  TRINE_SLEEF_IS_OLD=true)
endif()
# The vectoriser would merge the interpreter's loads of fields that have just been stored, and such
# a load waits until all earlier stores have reached the cache.
target_compile_options(trine_cpu PRIVATE -fno-tree-slp-vectorize)
# These leave their short loops of a fixed length to it.
set_source_files_properties(cpu/routines/sparse/matmul.cpp cpu/routines/sparse/product.cpp
                            PROPERTIES COMPILE_OPTIONS -ftree-slp-vectorize)

# A private copy of OpenBLAS keeps trine's thread settings from any other copy in the process.
find_library(TRINE_OPENBLAS_LIBRARY NAMES libopenblas.a openblas REQUIRED)
find_path(TRINE_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas REQUIRED)
target_include_directories(trine_cpu SYSTEM PRIVATE ${TRINE_OPENBLAS_INCLUDE_DIR})
if(NOT EXISTS ${TRINE_OPENBLAS_INCLUDE_DIR}/lapacke.h)
  # Debian packs LAPACK's C interface apart from OpenBLAS. Only the archive calls trine's copy.
  find_library(TRINE_LAPACKE_LIBRARY NAMES liblapacke.a lapacke REQUIRED)
  target_link_libraries(trine_internal INTERFACE ${TRINE_LAPACKE_LIBRARY})
  target_link_options(trine_internal INTERFACE
                      $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,liblapacke.a>)
endif()
target_link_libraries(trine_internal INTERFACE ${TRINE_OPENBLAS_LIBRARY})
if(TRINE_OPENBLAS_LIBRARY MATCHES "\\.a$" AND NOT APPLE)
  get_filename_component(archive ${TRINE_OPENBLAS_LIBRARY} NAME)
  target_link_options(trine_internal INTERFACE LINKER:--exclude-libs,${archive}
                      LINKER:--wrap=blas_thread_init,--wrap=gotoblas_dynamic_quit
                      LINKER:--wrap=dlartg_,--wrap=zlartg_)
  set_source_files_properties(cpu/routines/blas.cpp PROPERTIES COMPILE_DEFINITIONS TRINE_OWN_OPENBLAS)
  include(${PROJECT_SOURCE_DIR}/cmake/blas_buffer.cmake)
  trine_measure_blas_buffer(${TRINE_OPENBLAS_LIBRARY})
  if(TRINE_BLAS_BUFFER_BYTES)
    target_link_options(trine_internal INTERFACE
                        LINKER:--wrap=blas_memory_alloc,--wrap=blas_memory_free)
    set_source_files_properties(cpu/routines/blas_buffers.cpp PROPERTIES COMPILE_DEFINITIONS
                                TRINE_BLAS_BUFFER_BYTES=${TRINE_BLAS_BUFFER_BYTES})
  endif()
endif()

# Highway includes each of these again for each instruction set, so they cannot share a unit.
file(GLOB_RECURSE loops cpu/loops/*.cpp)
set_source_files_properties(${loops} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Instrumented loops are slow to compile, and a run uses one instruction set. With AVX2 as the
# compiler's baseline, Highway compiles no other.
if(TRINE_SANITIZE)
  include(CheckCXXSourceRuns)
  check_cxx_source_runs([[int main() { return !__builtin_cpu_supports("avx2"); }]] TRINE_HOST_HAS_AVX2)
  target_compile_definitions(trine_cpu PRIVATE TRINE_WITHOUT_AVX512)
  set_source_files_properties(${loops} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  if(TRINE_HOST_HAS_AVX2)
    set_property(SOURCE ${loops} APPEND PROPERTY COMPILE_OPTIONS -march=haswell -maes)
  endif()
endif()
# ./dev's sanitizer builds are not optimised, and ASan's runs every test, large ones included.
if(TRINE_SANITIZE MATCHES address)
  set_property(SOURCE ${loops} APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()
