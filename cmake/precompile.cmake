# With TRINE_PRECOMPILE, the standard headers are parsed once, which saves over a third of a cold
# build. Sources still include what they use, and clang-tidy checks that they do.
include(CMakeDependentOption)
# This suits a cold build only: a change to one of those headers compiles everything again.
cmake_dependent_option(TRINE_PRECOMPILE_OWN "Precompile trine's own common headers too" OFF
                       TRINE_PRECOMPILE OFF)

if(TRINE_PRECOMPILE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC reports these wrongly inside std::string. The pragmas by which the standard headers quiet
  # it are lost in a precompiled header.
  add_compile_options(-Wno-array-bounds -Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread)
  if(TRINE_PRECOMPILE_OWN)
    # It would otherwise search all those declarations for garbage, early and often. In KiB.
    add_compile_options(--param=ggc-min-heapsize=1048576)
  endif()
elseif(TRINE_PRECOMPILE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  # A precompiled header that ccache restores has sources of another age.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  # Clang finds a deprecated call inside GCC 12's stable_sort.
  add_compile_options(-Wno-deprecated-declarations)
endif()

# Makes a target that holds the precompiled standard headers and any others that are named. The
# caller gives it the options of the targets that will use it.
function(trine_add_precompiled name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(
    ${name} PRIVATE <algorithm> <array> <atomic> <charconv> <cmath> <complex> <cstring> <functional>
    <map> <memory> <mutex> <numbers> <numeric> <optional> <span> <string> <unordered_map> <variant>
    <vector> ${ARGN})
endfunction()

function(trine_use_precompiled target name)
  if(TRINE_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM ${name})
  endif()
endfunction()

# Adds some of trine's own headers, named as in an #include, to those that a target precompiles.
function(trine_precompile_own target)
  if(NOT TRINE_PRECOMPILE_OWN)
    return()
  endif()
  list(TRANSFORM ARGN REPLACE ".+" "<\\0>")
  target_precompile_headers(${target} PRIVATE ${ARGN})
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # Clang records the headers' full paths, so ccache must not serve another checkout with them.
    set(mark ${PROJECT_BINARY_DIR}/checkout.hpp)
    file(CONFIGURE OUTPUT ${mark} CONTENT "// ${PROJECT_SOURCE_DIR}\n")
    target_precompile_headers(${target} PRIVATE ${mark})
  endif()
endfunction()

# The examples' own CMakeLists.txt stays as plain as a user's.
function(trine_precompile_examples)
  if(NOT TRINE_PRECOMPILE_OWN OR TRINE_SANITIZE)
    return()
  endif()
  trine_add_precompiled(trine_example_headers <chrono> <filesystem> <iomanip> <iostream>)
  trine_precompile_own(trine_example_headers trine/trine.hpp)
  target_include_directories(trine_example_headers PRIVATE ${PROJECT_SOURCE_DIR}/include)
  set_target_properties(trine_example_headers PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(trine_example_headers PRIVATE -fPIE)
  get_directory_property(targets DIRECTORY examples BUILDSYSTEM_TARGETS)
  foreach(target ${targets})
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      trine_use_precompiled(${target} trine_example_headers)
    endif()
  endforeach()
endfunction()
