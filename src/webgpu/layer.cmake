# wgpu-native is opened at run time, so the build needs only its headers.
find_path(TRINE_WGPU_INCLUDE_DIR wgpu.h PATH_SUFFIXES webgpu DOC "The folder of wgpu.h and webgpu.h")
find_library(TRINE_WGPU_LIBRARY wgpu_native DOC "The last place to look for wgpu-native at run time")
find_library(TRINE_VULKAN_LIBRARY NAMES libvulkan.so.1 vulkan
             DOC "The Vulkan loader to use if the system has none")

if(TRINE_WGPU_INCLUDE_DIR)
  target_include_directories(trine_webgpu SYSTEM PRIVATE ${TRINE_WGPU_INCLUDE_DIR})
  target_compile_definitions(
    trine_webgpu
    PRIVATE TRINE_HAS_WGPU
            TRINE_WGPU_PATH="$<$<BOOL:${TRINE_WGPU_LIBRARY}>:${TRINE_WGPU_LIBRARY}>"
            TRINE_VULKAN_PATH="$<$<BOOL:${TRINE_VULKAN_LIBRARY}>:${TRINE_VULKAN_LIBRARY}>")
else()
  message(STATUS "wgpu.h was not found, so trine will have no WebGPU devices")
  file(GLOB native_sources ${CMAKE_CURRENT_LIST_DIR}/native/*.cpp)
  set_source_files_properties(${native_sources} PROPERTIES HEADER_FILE_ONLY ON)
endif()
