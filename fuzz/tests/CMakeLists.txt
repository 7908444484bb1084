add_compile_definitions(SEEDS="${PROJECT_SOURCE_DIR}/fuzz/afl/seeds")
foreach(name generate replay shrink)
  cachetest_test(fuzz_${name} SOURCES ${name}_test.c LIBS cachetest_fuzz_internal SANITIZE ONE_THREAD)
endforeach()
