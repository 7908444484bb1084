# Programs of store calls: generating, running, shrinking and replaying.

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(cachetest_fuzz STATIC ${sources})
target_include_directories(cachetest_fuzz PRIVATE src ../cachetest/src)
target_compile_definitions(cachetest_fuzz PRIVATE CACHETEST_VERSION="${PROJECT_VERSION}")
target_link_libraries(cachetest_fuzz PUBLIC cachetest::kit)
cachetest_public(cachetest_fuzz fuzz)
cachetest_pkgconfig(cachetest-fuzz "Makes a cache store a target for AFL++ or libFuzzer"
                    LIBS -Wl,-u,LLVMFuzzerTestOneInput -lcachetest_fuzz -lcachetest_kit -pthread -ldl)

# The same with its private headers, for the rest of this tree.
add_library(cachetest_fuzz_internal INTERFACE)
target_link_libraries(cachetest_fuzz_internal INTERFACE cachetest_fuzz cachetest_internal)
target_include_directories(cachetest_fuzz_internal INTERFACE src)

include(cmake/add-fuzzer.cmake)
install(DIRECTORY cmake/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/cachetest)

file(GLOB_RECURSE starters CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} afl/*)
foreach(starter IN LISTS starters)
  cachetest_ship(${starter} ${starter})
endforeach()

if(CACHETEST_TESTS)
  add_subdirectory(tests)
endif()
