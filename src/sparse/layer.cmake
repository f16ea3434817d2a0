# The sparse factorisations are Eigen's, and their dense blocks go to trine's own OpenBLAS.
find_package(Eigen3 5 REQUIRED NO_MODULE)
target_link_libraries(trine_sparse PRIVATE Eigen3::Eigen)
if(NOT TRINE_SANITIZE)
  # More optimisation only makes these slower to compile.
  file(GLOB eigen_sources sparse/direct/eigen_*.cpp)
  set_source_files_properties(${eigen_sources} PROPERTIES COMPILE_OPTIONS -O2)
  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    # It refuses headers that were precompiled at another level.
    set_source_files_properties(${eigen_sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endif()
endif()
