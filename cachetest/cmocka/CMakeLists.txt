pkg_check_modules(cmocka_needs QUIET cmocka)
if(NOT cmocka_needs_FOUND)
  message(STATUS "Leaving out the cmocka adapter: pkg-config does not find cmocka")
  return()
endif()

add_library(cachetest_cmocka STATIC group.c guest.c)
target_include_directories(cachetest_cmocka PRIVATE ../src)
target_include_directories(cachetest_cmocka SYSTEM PUBLIC ${cmocka_needs_INCLUDE_DIRS})
target_link_libraries(cachetest_cmocka PUBLIC cachetest::store ${cmocka_needs_LDFLAGS}
                                       PRIVATE cachetest::kit)
cachetest_public(cachetest_cmocka cmocka)
cachetest_pkgconfig(cachetest-cmocka "The kit's cases as cmocka tests"
                    LIBS -lcachetest_cmocka -lcachetest_kit -pthread -ldl REQUIRES cmocka)
