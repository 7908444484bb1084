cachetest_test(install SOURCES install_test.c LIBS harness_testing)
cachetest_test(fetch SOURCES fetch_test.c LIBS harness_testing)
cachetest_test(package SOURCES package_test.c LIBS harness_testing)
cachetest_test(ci SOURCES ci_test.c LIBS harness_testing)
