# The Python package. It is complete in this build folder, so PYTHONPATH may name that.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind 2.12 CONFIG REQUIRED HINTS ${nanobind_folder})

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(trine_python NB_SUPPRESS_WARNINGS NB_DOMAIN trine NOMINSIZE NOSTRIP ${sources})
find_package(dlpack REQUIRED)
target_link_libraries(trine_python PRIVATE trine dlpack::dlpack)
target_compile_options(nanobind-static PRIVATE -w)
set(package ${CMAKE_CURRENT_BINARY_DIR}/trine)
set_target_properties(trine_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
# These only pass arguments on. Optimising them further takes long and gains nothing.
set_source_files_properties(
  src/arrangements.cpp src/creation.cpp src/dense.cpp src/files.cpp src/numerics.cpp src/random.cpp
  src/reductions.cpp src/runtime.cpp src/searching.cpp src/symbols.cpp src/views.cpp
  src/matrix_functions.cpp src/nn.cpp src/sparse.cpp src/sparse_solvers.cpp src/statistics.cpp
  src/windows.cpp src/distributed.cpp src/events.cpp src/extension.cpp
  PROPERTIES COMPILE_OPTIONS -O1)
if(TRINE_PRECOMPILE)
  # Parsing these is two thirds of the time that a source takes.
  target_precompile_headers(trine_python PRIVATE <nanobind/nanobind.h> <algorithm> <atomic> <complex>
                            <functional> <memory> <optional> <span> <string> <variant> <vector>)
  trine_precompile_own(trine_python trine/binding.hpp trine/tensor.hpp)
endif()
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # With a RUNPATH, a conda Python's own libraries would be out of reach of this module's.
  target_link_options(trine_python PRIVATE LINKER:--disable-new-dtags)
endif()

file(GLOB_RECURSE scripts RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/trine CONFIGURE_DEPENDS trine/*.py
     trine/*.pyi)
foreach(script ${scripts} py.typed)
  cmake_path(GET script PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/trine/${script} ${package}/${script}
       COPY_ON_ERROR SYMBOLIC)
endforeach()

if(SKBUILD)
  set_target_properties(trine_python PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS trine_python DESTINATION trine COMPONENT python)
  # A wheel holds no links, so the library has only the name that the module asks for.
  set_target_properties(trine PROPERTIES VERSION ${PROJECT_VERSION_MAJOR})
  install(TARGETS trine LIBRARY DESTINATION trine COMPONENT python NAMELINK_SKIP)
  install(FILES ../src/stats/sobol/LICENSE DESTINATION trine/libs/licenses/sobol COMPONENT python)
  trine_install_bridge(trine COMPONENT python)
  if(TRINE_PACKAGES)
    set_target_properties(trine PROPERTIES INSTALL_RPATH $ORIGIN/libs)
    trine_install_packages(trine/libs COMPONENT python)
  endif()
endif()

if(TRINE_BUILD_TESTS)
  set(pytest ${Python_EXECUTABLE} -m pytest -q)
  add_test(NAME trine_python COMMAND ${pytest} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  # The longest test starts first, so that it does not run on alone at the end.
  set_tests_properties(trine_python PROPERTIES COST 1000 ENVIRONMENT "${narrow_lavapipe}"
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${CMAKE_CURRENT_BINARY_DIR})
endif()
