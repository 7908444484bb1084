# Programs of store calls: generating, running, shrinking and replaying.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(cachetest_programs STATIC ${sources})
target_include_directories(cachetest_programs PRIVATE src)
target_link_libraries(cachetest_programs PUBLIC cachetest::kit
                                         PRIVATE $<BUILD_INTERFACE:cachetest_internal>)

# The same with its private headers, for the rest of this tree.
add_library(cachetest_fuzz_internal INTERFACE)
target_link_libraries(cachetest_fuzz_internal INTERFACE cachetest_programs cachetest_internal)
target_include_directories(cachetest_fuzz_internal INTERFACE src)
