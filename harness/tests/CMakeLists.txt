add_library(harness_testing STATIC support/shell.c)
target_include_directories(harness_testing PUBLIC support)
target_link_libraries(harness_testing PUBLIC cachetest_testing PkgConfig::GLIB PkgConfig::JANSSON)
target_compile_definitions(harness_testing PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                  BUILD_DIR="${PROJECT_BINARY_DIR}")
add_subdirectory(install)
add_subdirectory(library)
add_subdirectory(servers)
cachetest_test(check SOURCES check_test.c LIBS harness_testing)
