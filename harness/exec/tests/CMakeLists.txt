cachetest_test(exec_reply SOURCES reply_test.c LIBS harness SANITIZE MEMCHECK)
cachetest_test(exec_proxy SOURCES proxy_test.c LIBS harness harness_testing SANITIZE)
