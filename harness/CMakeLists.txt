pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

if(CACHETEST_TESTS)
  add_subdirectory(tests)
endif()
