find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(trine_test_support OBJECT ${support_sources} main.cpp)
target_include_directories(trine_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                                                     ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(trine_test_support PUBLIC GTest::gtest)

# The tests' own code is not timed, and compiles much faster this way.
set(optimisation -O1)
if(TRINE_SANITIZE)
  set(optimisation -O0)
endif()
trine_add_precompiled(trine_test_headers <gtest/gtest.h>)
target_link_libraries(trine_test_headers PRIVATE GTest::gtest)
set_target_properties(trine_test_headers PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(trine_test_headers PRIVATE ${optimisation} -fPIE)

# The ways to run a program. A plain run covers the first three on all devices found.
set(pass_cpu TRINE_TEST_DEVICES=cpu)
set(pass_cuda TRINE_TEST_DEVICES=cuda)
set(pass_webgpu TRINE_TEST_DEVICES=webgpu)
set(pass_cuda_portable ${pass_cuda} TRINE_VENDOR=off)
set(pass_webgpu_baseline ${pass_webgpu} TRINE_WEBGPU_PROFILE=baseline)
set(folders_without_gpu internal/cpu)
# These run once more, on the loops for processors without AVX2.
set(folders_of_cpu_loops api/elementwise api/reductions api/routines internal/cpu)

# One program for each folder. Those of api/ see what a user sees; those of internal/ see all.
function(trine_add_tests folder library)
  string(REPLACE "/" "_" name "test_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE trine_test_support ${library})
  target_compile_options(${name} PRIVATE ${optimisation})
  trine_use_precompiled(${name} trine_test_headers)
  add_test(NAME ${name} COMMAND ${name})

  if(folder IN_LIST folders_of_cpu_loops AND NOT TRINE_SANITIZE)
    add_test(NAME ${name}.cpu_baseline COMMAND ${name})
    set_tests_properties(${name}.cpu_baseline PROPERTIES ENVIRONMENT
                                                         "${pass_cpu};TRINE_CPU_LIMIT=baseline")
  endif()

  set(own_passes cpu)
  if(NOT folder IN_LIST folders_without_gpu)
    list(APPEND own_passes cuda webgpu cuda_portable webgpu_baseline)
    foreach(pass cuda_portable webgpu_baseline)
      add_test(NAME ${name}.${pass} COMMAND ${name} --if-present)
      set_tests_properties(${name}.${pass} PROPERTIES ENVIRONMENT "${pass_${pass}}"
                                                      SKIP_RETURN_CODE 77)
    endforeach()
  endif()
  foreach(pass ${own_passes})
    list(JOIN pass_${pass} " " variables)
    string(APPEND passes "${name} ${pass} ${variables}\n")
  endforeach()
  set(passes "${passes}" PARENT_SCOPE)
  set(programs "${programs}${name}\n" PARENT_SCOPE)
endfunction()

file(GLOB folders LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     api/* internal/*)
foreach(folder ${folders})
  if(folder MATCHES "^api/")
    trine_add_tests(${folder} trine)
  else()
    trine_add_tests(${folder} trine_internal)
  endif()
endforeach()

# This one is an interpreter, which would take minutes unoptimised.
if(TRINE_SANITIZE)
  set_source_files_properties(internal/scalar/machine.cpp
                              PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
endif()

# The tests of files ask NumPy for its answers.
find_program(TRINE_TEST_PYTHON NAMES python3 python DOC "A Python with NumPy, for the tests")
target_compile_definitions(test_api_io PRIVATE TRINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                               TRINE_PYTHON="${TRINE_TEST_PYTHON}")

# So does the test of the table from NumPy to C++, which is generated from that page.
execute_process(COMMAND ${TRINE_TEST_PYTHON} -c "import numpy; numpy.unique_counts"
                RESULT_VARIABLE lacks_numpy OUTPUT_QUIET ERROR_QUIET)
if(lacks_numpy)
  message(WARNING "There is no Python with NumPy 2, so the examples of docs/numpy.md go untested")
else()
  set(inputs ${PROJECT_SOURCE_DIR}/tools/doc_examples.py ${PROJECT_SOURCE_DIR}/docs/numpy.md)
  add_custom_command(OUTPUT doc_examples.cpp DEPENDS ${inputs}
                     COMMAND ${TRINE_TEST_PYTHON} ${inputs} doc_examples.cpp)
  target_sources(test_api_arrays PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/doc_examples.cpp)
endif()

find_package(dlpack REQUIRED)
target_link_libraries(test_api_core PRIVATE dlpack::dlpack)

# For ./dev and the bundle's run script.
file(CONFIGURE OUTPUT programs.txt CONTENT "${programs}")
file(CONFIGURE OUTPUT passes.txt CONTENT "${passes}")
