include(CMakeFindDependencyMacro)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/cachetest-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/add-fuzzer.cmake)
