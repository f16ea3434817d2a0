find_package(GTest REQUIRED)
set(TRINE_TESTS_NAMED "" CACHE STRING "Leave out the test sources that lack this word")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(trine_test_support OBJECT ${support_sources} main.cpp)
target_include_directories(trine_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                                                     ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(trine_test_support PUBLIC GTest::gtest)
if(TRINE_BATCH_TESTS)
  trine_batch(trine_test_support)
endif()

# The tests' own code is not timed, and compiles much faster unoptimised.
set(optimisation -O0)
trine_add_precompiled(trine_test_headers <gtest/gtest.h> <filesystem> <random> <thread>)
trine_precompile_own(trine_test_headers trine/trine.hpp)
target_include_directories(trine_test_headers PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(trine_test_headers PRIVATE GTest::gtest)
set_target_properties(trine_test_headers PROPERTIES POSITION_INDEPENDENT_CODE OFF)
target_compile_options(trine_test_headers PRIVATE ${optimisation} -fPIE)

# The ways to run a program. A plain run covers the first three on all devices found.
set(pass_cpu TRINE_TEST_DEVICES=cpu)
set(pass_cuda TRINE_TEST_DEVICES=cuda)
set(pass_webgpu TRINE_TEST_DEVICES=webgpu)
set(pass_cuda_portable ${pass_cuda} TRINE_VENDOR=off)
set(pass_webgpu_baseline ${pass_webgpu} TRINE_WEBGPU_PROFILE=baseline)
# lavapipe compiles narrow vectors faster. They get a cache of their own, since their code differs.
set(narrow_lavapipe LP_NATIVE_VECTOR_WIDTH=128
                    MESA_SHADER_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/narrow_shaders)
set(narrow_lavapipe ${narrow_lavapipe} PARENT_SCOPE)
set(lavapipe_webgpu_baseline ${narrow_lavapipe})
# The width is also its subgroup size. These keep the processor's, so that two sizes are tested.
set(folders_of_wide_subgroups api/sorting internal/gpu)
set(folders_without_gpu internal/cpu internal/simulator)
# These run once more, on the loops for processors without AVX2. Others have one set of loops.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(folders_of_cpu_loops api/dense api/elementwise api/nn api/reductions api/routines
                           internal/cpu)
endif()

# A folder's sources. With TRINE_TESTS_NAMED, those that may hold such a test and those that hold no
# test, or none at all if the folder has no such test.
function(trine_find_test_sources folder result)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(TRINE_TESTS_NAMED)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
    set(wanted "")
    set(helpers "")
    foreach(source ${sources})
      file(READ ${source} text)
      if(NOT text MATCHES "TEST(_[FP])?\\(")
        list(APPEND helpers ${source})
      elseif(text MATCHES "(TEST(_[FP])?|SUITE(_P)?)\\([^)]*${TRINE_TESTS_NAMED}")
        list(APPEND wanted ${source})
      endif()
    endforeach()
    set(sources "")
    if(wanted)
      set(sources ${wanted} ${helpers})
    endif()
  endif()
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# One program for each folder. Those of api/ see what a user sees; those of internal/ see all.
function(trine_add_tests folder library)
  string(REPLACE "/" "_" name "test_${folder}")
  trine_find_test_sources(${folder} sources)
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  if(TRINE_BATCH_TESTS)
    trine_batch(${name})
  endif()
  target_link_libraries(${name} PRIVATE trine_test_support ${library})
  target_compile_options(${name} PRIVATE ${optimisation})
  trine_use_precompiled(${name} trine_test_headers)
  add_test(NAME ${name} COMMAND ${name})
  if(NOT folder IN_LIST folders_of_wide_subgroups)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${narrow_lavapipe}")
  endif()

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
      set(variables ${pass_${pass}} ${lavapipe_${pass}})
      set_tests_properties(${name}.${pass} PROPERTIES ENVIRONMENT "${variables}" SKIP_RETURN_CODE 77)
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

foreach(name test_api_autograd test_api_elementwise test_api_solvers test_api_stats)
  if(TARGET ${name})
    target_sources(${name} PRIVATE lavapipe.cpp)
  endif()
endforeach()

# These run alone above, and here on real ranks, which talk only within this host.
if(TARGET test_internal_ranks AND TARGET trine_mpi AND MPIEXEC_EXECUTABLE AND NOT TRINE_SANITIZE)
  add_dependencies(test_internal_ranks trine_mpi)
  set(ranks_variables
      TRINE_MPI_BRIDGE=$<TARGET_FILE:trine_mpi> TRINE_DISTRIBUTED_TIMEOUT=120 GTEST_BRIEF=1
      HYDRA_IFACE=lo UCX_NET_DEVICES=lo OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
  foreach(run cpu_1 cpu_2 cpu_4 webgpu_2 cuda_2 cuda_4)
    string(REGEX MATCH "(.*)_(.*)" run ${run})
    set(name test_internal_ranks.${run}_ranks)
    add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${CMAKE_MATCH_2}
                                  $<TARGET_FILE:test_internal_ranks> --if-present)
    set(variables ${pass_${CMAKE_MATCH_1}} ${ranks_variables})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "${variables}" SKIP_RETURN_CODE 77)
  endforeach()
elseif(TARGET test_internal_ranks AND NOT TRINE_SANITIZE)
  message(WARNING "There is no MPI, so the collectives are tested on a world of one only")
endif()

# These are interpreters, which would take minutes unoptimised.
set_source_files_properties(internal/scalar/machine.cpp
                            PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(internal/simulator/interpreter.cpp
                            PROPERTIES COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)

# The tests of files ask NumPy for its answers.
find_program(TRINE_TEST_PYTHON NAMES python3 python DOC "A Python with NumPy, for the tests")
if(TARGET test_api_io)
  target_compile_definitions(test_api_io PRIVATE TRINE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                 TRINE_PYTHON="${TRINE_TEST_PYTHON}")
endif()

# So does the test of the table from NumPy to C++, which is generated from that page.
execute_process(COMMAND ${TRINE_TEST_PYTHON} -c "import numpy; numpy.unique_counts"
                RESULT_VARIABLE lacks_numpy OUTPUT_QUIET ERROR_QUIET)
if(lacks_numpy)
  message(WARNING "There is no Python with NumPy 2, so the manual's examples in C++ go untested")
elseif(TARGET test_api_arrays)
  set(inputs ${PROJECT_SOURCE_DIR}/tools/numpy_table.py ${PROJECT_SOURCE_DIR}/docs/numpy.md)
  add_custom_command(OUTPUT numpy_table.cpp DEPENDS ${inputs}
                     COMMAND ${TRINE_TEST_PYTHON} ${inputs} numpy_table.cpp)
  # The other pages' examples too. Both join the folder's batch, so the headers are read once.
  file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
  set(finder ${PROJECT_SOURCE_DIR}/tools/manual_examples.py)
  add_custom_command(OUTPUT manual_examples.cpp DEPENDS ${finder} ${pages}
                     COMMAND ${TRINE_TEST_PYTHON} ${finder} manual_examples.cpp)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/numpy_table.cpp
                ${CMAKE_CURRENT_BINARY_DIR}/manual_examples.cpp)
  set_source_files_properties(${generated} PROPERTIES UNITY_GROUP tests_api_arrays)
  target_sources(test_api_arrays PRIVATE ${generated})
  find_package(Eigen3 5 REQUIRED NO_MODULE)
  target_link_libraries(test_api_arrays PRIVATE Eigen3::Eigen)
endif()

find_package(dlpack REQUIRED)
if(TARGET test_api_core)
  target_link_libraries(test_api_core PRIVATE dlpack::dlpack)
endif()

if(TARGET test_internal_drivers)
  include(internal/drivers/drivers.cmake)
endif()

# For ./dev and the bundle's run script.
file(CONFIGURE OUTPUT programs.txt CONTENT "${programs}")
file(CONFIGURE OUTPUT passes.txt CONTENT "${passes}")
