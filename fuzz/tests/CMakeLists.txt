add_compile_definitions(SEEDS="${PROJECT_SOURCE_DIR}/fuzz/afl/seeds"
                        CORPUS="${PROJECT_SOURCE_DIR}/fuzz/corpus")
cachetest_test(fuzz_generate SOURCES generate_test.c LIBS cachetest_fuzz_internal SANITIZE ONE_THREAD)
