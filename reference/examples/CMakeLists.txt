# cache_example(<name> <expected output> <argument>...) builds an example and runs it as a test.
function(cache_example name expected)
  add_executable(example_${name} ${name}.c)
  target_link_libraries(example_${name} PRIVATE cachetest::cache cachetest::sqlite)
  add_test(NAME example_${name} COMMAND example_${name} ${ARGN})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}"
                                                  FAIL_REGULAR_EXPRESSION "error|Sanitizer")
endfunction()

cache_example(dashboard "visitors: 8, reports built: 1\n")
cache_example(import "importing\ndone\n" import.db)
cache_example(fenced "export 1 written\nexport 2 written\nexport 1 refused\n")
cache_example(throttle "2 left\n1 left\n0 left\ntry again in [0-9]+ s\n4 attempts\n")
cache_example(catalog "100, fresh\n80, fresh\n80, stale\n")
cache_example(sessions "hello, admin\nhello, stranger\n" sessions.db)
cache_example(pressure "rate 0.90\n.*rate 0.50\n.*rate 0.00\n")
cache_example(coherent "100 from the loader\n80 from L2\n80 from L1\n")
cache_example(linked_store "^hello\n")

if(TARGET cachetest_coherence)
  add_executable(example_over_redis over_redis.c)
  target_link_libraries(example_over_redis PRIVATE cachetest::coherence)
  add_test(NAME example_over_redis
           COMMAND ${PROJECT_SOURCE_DIR}/harness/servers with redis
                   sh -c "\"$0\" \"$CACHETEST_TARGET\"" $<TARGET_FILE:example_over_redis>)
endif()
