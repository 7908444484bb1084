add_library(cachetest_testing INTERFACE)
target_include_directories(cachetest_testing INTERFACE support)
target_link_libraries(cachetest_testing INTERFACE cmocka Threads::Threads)

cachetest_test(abi SOURCES abi_test.c LIBS cachetest::store)
cachetest_test(counterexample SOURCES counterexample_test.c LIBS cachetest_internal SANITIZE ONE_THREAD)
cachetest_test(replay_unit SOURCES replay_test.c LIBS cachetest_internal SANITIZE ONE_THREAD)
cachetest_test(checker_random SOURCES checker_random_test.c support/histories.c
               LIBS cachetest_internal SANITIZE ONE_THREAD)
cachetest_test(checker SOURCES checker_test.c LIBS cachetest_internal SANITIZE ONE_THREAD)
cachetest_test(model SOURCES model_test.c LIBS cachetest_internal)
cachetest_test(proc SOURCES proc_test.c LIBS cachetest_internal)
foreach(name name oracle plan)
  cachetest_test(${name} SOURCES ${name}_test.c LIBS cachetest_internal SANITIZE ONE_THREAD)
endforeach()

add_library(cachetest_rig STATIC support/rig.c support/file_store.c)
target_link_libraries(cachetest_rig PUBLIC cachetest_internal cachetest_testing)
cachetest_test(scheduler SOURCES scheduler_test.c LIBS cachetest_rig SANITIZE)

# These intercept system calls, which the kit does not do under ThreadSanitizer.
cachetest_test(cause SOURCES cause_test.c LIBS cachetest_rig SANITIZE ONE_THREAD)
cachetest_test(runner SOURCES runner_test.c LIBS cachetest_rig SANITIZE ONE_THREAD)
cachetest_test(shrink_unit SOURCES shrink_test.c LIBS cachetest_rig SANITIZE ONE_THREAD)
