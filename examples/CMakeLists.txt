# This folder also builds by itself against an installed trine, as a user's project does.
cmake_minimum_required(VERSION 3.25)
project(trine_examples LANGUAGES CXX)

if(NOT TARGET trine::trine)
  find_package(trine 0.1 REQUIRED)
endif()

add_executable(softmax softmax.cpp)
target_link_libraries(softmax PRIVATE trine::trine)

add_executable(correlate correlate/main.cpp correlate/correlation.cpp correlate/input.cpp)
target_link_libraries(correlate PRIVATE trine::trine)
