cachetest_test(exec_reply SOURCES reply_test.c LIBS harness SANITIZE ONE_THREAD MEMCHECK)
cachetest_test(exec_proxy SOURCES proxy_test.c LIBS harness harness_testing SANITIZE)
