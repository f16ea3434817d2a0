find_package(Threads REQUIRED)

# All of the library's code, for the shared library and for the tests of its insides.
add_library(trine_internal INTERFACE)
target_include_directories(trine_internal INTERFACE ${PROJECT_SOURCE_DIR}/include
                                                    ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(trine_internal INTERFACE Threads::Threads ${CMAKE_DL_LIBS})

set(hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
trine_add_precompiled(trine_headers)
trine_precompile_own(trine_headers backend/backend.hpp core/text.hpp trine/error.hpp trine/tensor.hpp)
target_include_directories(trine_headers PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                 ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(trine_headers PROPERTIES ${hidden})

# Makes the object library trine_<layer> from the sources in the folder of that name. A layer with
# dependencies of its own names them in <layer>/layer.cmake.
function(trine_add_layer layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  add_library(trine_${layer} OBJECT ${sources})
  target_include_directories(trine_${layer} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                                    ${CMAKE_CURRENT_SOURCE_DIR})
  set_target_properties(trine_${layer} PROPERTIES ${hidden})
  trine_use_precompiled(trine_${layer} trine_headers)
  if(TRINE_BATCH_LIBRARY)
    trine_batch(trine_${layer})
  endif()
  target_sources(trine_internal INTERFACE $<TARGET_OBJECTS:trine_${layer}>)
  target_link_libraries(trine_internal INTERFACE trine_${layer})
  include(${CMAKE_CURRENT_SOURCE_DIR}/${layer}/layer.cmake OPTIONAL)
endfunction()

foreach(layer core scalar backend cpu gpu cuda webgpu platforms graph capture ops autograd nn
              linalg fft special random stats sparse distributed custom io extension
              command)
  trine_add_layer(${layer})
endforeach()

add_library(trine SHARED)
add_library(trine::trine ALIAS trine)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The library's calls to its own public functions are direct, which small arrays feel.
  target_link_options(trine PRIVATE LINKER:-Bsymbolic-functions)
  # Its threads and its handlers for exit outlive a dlclose.
  target_link_options(trine PRIVATE LINKER:-z,nodelete)
endif()
target_link_libraries(trine PRIVATE trine_internal)
if(TARGET trine_mpi)
  add_dependencies(trine trine_mpi)
endif()
target_include_directories(trine PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(trine PUBLIC cxx_std_20)
set_target_properties(trine PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                       LINKER_LANGUAGE CXX)

# The library holds the whole command, so that the Python package has it too.
add_executable(trine_program command_main/main.cpp)
target_link_libraries(trine_program PRIVATE trine)
set_target_properties(trine_program PROPERTIES OUTPUT_NAME trine
                                               RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
