find_package(FastFloat REQUIRED)
target_link_libraries(trine_io PRIVATE FastFloat::fast_float)
