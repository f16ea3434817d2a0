find_package(FastFloat REQUIRED)
find_package(dlpack REQUIRED)
target_link_libraries(trine_io PRIVATE FastFloat::fast_float dlpack::dlpack)
