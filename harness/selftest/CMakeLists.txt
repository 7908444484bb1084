# What tests and measures cachetest itself. None of it ships.
add_library(harness ALIAS cachetest_harness)
if(CACHETEST_SANITIZE AND CACHETEST_BUILT_ZOO) # it is never sanitized, so another build's will do
  file(CREATE_LINK ${CACHETEST_BUILT_ZOO} ${PROJECT_BINARY_DIR}/zoo SYMBOLIC)
else()
  add_subdirectory(zoo)
endif()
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
