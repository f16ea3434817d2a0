set_source_files_properties(graph/runtime.cpp PROPERTIES COMPILE_DEFINITIONS
                                                         TRINE_VERSION="${PROJECT_VERSION}")
