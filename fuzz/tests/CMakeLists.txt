add_compile_definitions(SEEDS="${PROJECT_SOURCE_DIR}/fuzz/afl/seeds")
cachetest_test(fuzz_generate SOURCES generate_test.c LIBS cachetest_fuzz_internal SANITIZE ONE_THREAD)
