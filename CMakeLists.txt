cmake_minimum_required(VERSION 3.21)
project(cachetest VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A conformance kit for cache and lock stores")

option(CACHETEST_TESTS "Build the project's own tests" OFF)
option(CACHETEST_BENCHMARKS "Build the benchmarks" OFF)
option(CACHETEST_STRICT "Treat compiler warnings as errors" OFF)
set(CACHETEST_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

include(cachetest/cmake/project.cmake)

add_subdirectory(cachetest)
add_subdirectory(reference)
add_subdirectory(fuzz)
add_subdirectory(harness)

include(cachetest/cmake/package.cmake)
