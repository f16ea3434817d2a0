# With TRINE_PRECOMPILE, the standard headers are parsed once, which saves over a third of a cold
# build. Sources still include what they use, and clang-tidy checks them without this help.

if(TRINE_PRECOMPILE AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC reports these wrongly inside std::string. The pragmas by which the standard headers quiet
  # it are lost in a precompiled header.
  add_compile_options(-Wno-array-bounds -Wno-restrict -Wno-stringop-overflow -Wno-stringop-overread)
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
