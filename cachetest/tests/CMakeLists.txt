add_library(cachetest_testing INTERFACE)
target_include_directories(cachetest_testing INTERFACE support)
target_link_libraries(cachetest_testing INTERFACE cmocka Threads::Threads)

cachetest_test(abi SOURCES abi_test.c LIBS cachetest::store)
cachetest_test(counterexample SOURCES counterexample_test.c LIBS cachetest_internal SANITIZE ONE_THREAD)
foreach(name replay shrink)
  cachetest_test(${name}_unit SOURCES ${name}_test.c LIBS cachetest_internal SANITIZE ONE_THREAD)
endforeach()
cachetest_test(checker_random SOURCES checker_random_test.c support/histories.c
               LIBS cachetest_internal SANITIZE ONE_THREAD)
cachetest_test(checker SOURCES checker_test.c LIBS cachetest_internal SANITIZE ONE_THREAD)
cachetest_test(model SOURCES model_test.c LIBS cachetest_internal)
