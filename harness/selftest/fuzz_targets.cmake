# Fuzz targets for the tests and the benchmark, in the build tree's fuzzers folder.

function(store_fuzzer name)
  cachetest_add_fuzzer(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cachetest::reference)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
endfunction()

set(stores ${PROJECT_SOURCE_DIR}/reference/stores)
store_fuzzer(memory_fuzz ${stores}/memory.c)
store_fuzzer(sqlite_fuzz ${stores}/sqlite.c)
target_link_libraries(sqlite_fuzz PRIVATE sqlite3)
store_fuzzer(hidden_faults_fuzz ${CMAKE_CURRENT_LIST_DIR}/tests/fuzzing/hidden_faults.c ${stores}/memory.c)
target_compile_definitions(hidden_faults_fuzz PRIVATE CACHE_STORE_LINKED)
