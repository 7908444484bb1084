pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

add_subdirectory(src)
add_subdirectory(bridges)
if(CACHETEST_TESTS OR CACHETEST_BENCHMARKS)
  add_subdirectory(selftest)
endif()
