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

add_library(example_command_line OBJECT common/command_line.cpp)
target_link_libraries(example_command_line PUBLIC trine::trine)

add_executable(n_body n_body.cpp)
target_link_libraries(n_body PRIVATE example_command_line)
set(simulations n_body)

add_executable(option_pricing option_pricing.cpp)
target_link_libraries(option_pricing PRIVATE example_command_line)
list(APPEND simulations option_pricing)

add_executable(pca pca/main.cpp)
target_link_libraries(pca PRIVATE example_command_line)
list(APPEND simulations pca)

add_executable(digits digits/main.cpp digits/data.cpp)
target_link_libraries(digits PRIVATE example_command_line)
list(APPEND simulations digits)

foreach(example multigrid pagerank data_parallel halo_poisson)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE example_command_line)
  list(APPEND simulations ${example})
endforeach()

# Not find_package(PNG), which also wants zlib's headers although nothing here includes them.
find_path(PNG_PNG_INCLUDE_DIR png.h)
find_library(PNG_LIBRARY NAMES png16 png)
if(PNG_PNG_INCLUDE_DIR AND PNG_LIBRARY)
  add_library(example_picture OBJECT common/picture.cpp)
  target_include_directories(example_picture SYSTEM PRIVATE ${PNG_PNG_INCLUDE_DIR})
  target_link_libraries(example_picture PUBLIC trine::trine ${PNG_LIBRARY})
  foreach(example reaction_diffusion poisson)
    add_executable(${example} ${example}.cpp)
    target_link_libraries(${example} PRIVATE example_command_line example_picture)
    list(APPEND simulations ${example})
  endforeach()
else()
  message(STATUS "libpng was not found, so reaction_diffusion and poisson are left out")
endif()

find_package(nlohmann_json 3.10 QUIET)
find_path(PCRE2_INCLUDE_DIR pcre2.h)
find_library(PCRE2_LIBRARY pcre2-8)
if(nlohmann_json_FOUND AND PCRE2_INCLUDE_DIR AND PCRE2_LIBRARY)
  add_executable(gpt2 gpt2/config.cpp gpt2/decoder.cpp gpt2/main.cpp gpt2/model.cpp gpt2/text.cpp
                      gpt2/tokenizer.cpp gpt2/words.cpp)
  target_include_directories(gpt2 SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
  target_link_libraries(gpt2 PRIVATE example_command_line nlohmann_json::nlohmann_json
                                     ${PCRE2_LIBRARY})
  # Its time goes to trine's kernels, and optimising its own code further only takes long.
  target_compile_options(gpt2 PRIVATE -O1)
  list(APPEND simulations gpt2)
else()
  message(STATUS "nlohmann_json or PCRE2 was not found, so the example gpt2 is left out")
endif()

add_library(host_backend MODULE host_backend/host_driver.cpp host_backend/library.cpp)
target_link_libraries(host_backend PRIVATE trine::trine ${CMAKE_DL_LIBS})

# The tests of tests/python run them.
if(TRINE_BUILD_TESTS AND TARGET trine_python)
  add_dependencies(trine_python ${simulations} host_backend trine_program)
endif()
