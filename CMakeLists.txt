cmake_minimum_required(VERSION 3.25)
project(trine VERSION 0.1.0 DESCRIPTION "NumPy for C++20 on the CPU, CUDA and WebGPU" LANGUAGES CXX)

option(TRINE_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TRINE_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(TRINE_BUILD_BENCHMARKS "Offer the target trine_bench" ${PROJECT_IS_TOP_LEVEL})
option(TRINE_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
option(TRINE_PRECOMPILE "Precompile the standard headers" OFF)
set(TRINE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${TRINE_WARNINGS_AS_ERRORS}>:-Werror>)
# Results must not depend on where a compiler finds a multiply next to an add.
add_compile_options(-ffp-contract=off)

if(TRINE_SANITIZE)
  add_compile_options(-fsanitize=${TRINE_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${TRINE_SANITIZE})
endif()

include(cmake/precompile.cmake)
add_subdirectory(src)
include(cmake/install.cmake)

if(TRINE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TRINE_BUILD_BENCHMARKS)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
if(TRINE_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
