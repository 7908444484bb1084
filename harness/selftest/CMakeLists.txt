# What tests and measures cachetest itself. None of it ships.
add_library(harness ALIAS cachetest_harness)
add_subdirectory(zoo)
if(NOT CACHETEST_SANITIZE) # they have sanitizers of their own
  include(fuzz_targets.cmake)
endif()
if(CACHETEST_TESTS)
  add_subdirectory(cache_library)
  add_subdirectory(libraries)
  add_subdirectory(tests)
endif()
if(CACHETEST_BENCHMARKS)
  add_subdirectory(bench)
endif()
