# A batch is the sources of one folder compiled as one unit, so that the headers and templates that
# they share are compiled once. That suits a cold build, and slows a build after a small change.
# `./dev lint --clashes` finds the file-local names that two sources of a folder both define.
option(TRINE_BATCH_LIBRARY "Compile each folder of the library as one unit" ON)
option(TRINE_BATCH_TESTS "Compile each folder of tests as one unit" OFF)

# Batches the sources that the target has so far, but for those with options of their own.
function(trine_batch target)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source PARENT_PATH folder)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # With relative paths, ccache serves one checkout from another's build.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
                                             UNITY_BUILD_RELOCATABLE ON)
  # GCC takes a batch's sources for headers, in which an anonymous namespace would be a mistake.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endfunction()
