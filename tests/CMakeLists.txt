find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(trine_test_support OBJECT ${support_sources})
target_include_directories(trine_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}
                                                     ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(trine_test_support PUBLIC GTest::gtest)

# One program for each folder. Those of api/ see what a user sees; those of internal/ see all.
function(trine_add_tests folder library)
  string(REPLACE "/" "_" name "test_${folder}")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE trine_test_support GTest::gtest_main ${library})
  # The tests' own code is not timed, and compiles much faster this way.
  target_compile_options(${name} PRIVATE -O1)
  add_test(NAME ${name} COMMAND ${name})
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
