cmake_minimum_required(VERSION 3.21)
project(cachetest VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "A conformance kit for cache and lock stores")

option(CACHETEST_COMMAND "Build the cachetest command, which needs GLib, Jansson and YAJL" ON)
option(CACHETEST_TESTS "Build the project's own tests" OFF)
option(CACHETEST_BENCHMARKS "Build the benchmarks" OFF)
option(CACHETEST_STRICT "Treat compiler warnings as errors" OFF)
set(CACHETEST_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

include(cachetest/cmake/project.cmake)

# Inside another project nothing is installed, a library is built only if something links it, and
# every target's name begins with cachetest.
if(NOT (PROJECT_IS_TOP_LEVEL OR CACHETEST_TESTS OR CACHETEST_BENCHMARKS))
  set(CACHETEST_EMBEDDED TRUE)
  set(cachetest_on_demand EXCLUDE_FROM_ALL)
endif()

add_subdirectory(cachetest ${cachetest_on_demand})
add_subdirectory(reference ${cachetest_on_demand})
add_subdirectory(fuzz ${cachetest_on_demand})
if(CACHETEST_COMMAND OR CACHETEST_TESTS OR CACHETEST_BENCHMARKS)
  add_subdirectory(harness ${cachetest_on_demand})
  # A test that runs the command does not make CMake build it.
  set_target_properties(cachetest PROPERTIES EXCLUDE_FROM_ALL FALSE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cachetest/cmake/package.cmake)
endif()
