# The kit as a library. These need a reference store, which cachetest/ may not use.

cachetest_test(library.lawful SOURCES lawful_test.c LIBS cachetest::cmocka cachetest::memory
               SANITIZE MEMCHECK)
cachetest_test(library.audit SOURCES audit_test.c LIBS cachetest_internal cachetest::memory)

add_executable(library_sample sample.c)
target_link_libraries(library_sample PRIVATE cachetest::cmocka cachetest::memory)
cachetest_test(library.adapter SOURCES adapter_test.c LIBS harness_testing SANITIZE)
target_compile_definitions(test_library.adapter PRIVATE SAMPLE="'$<TARGET_FILE:library_sample>'")
