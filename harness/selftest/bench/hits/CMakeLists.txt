if(TARGET cachetest_cache)
  add_executable(bench_hits compare.c)
  target_link_libraries(bench_hits PRIVATE PkgConfig::GLIB ${CMAKE_DL_LIBS})
  set_target_properties(bench_hits PROPERTIES OUTPUT_NAME hits)

  # Only for the compiler's and the linter's checks: the script builds it against each release.
  add_library(bench_hits_subject OBJECT subject.c)
  target_link_libraries(bench_hits_subject PRIVATE cachetest::cache)
  add_dependencies(bench_hits bench_hits_subject cachetest_cache cachetest_sqlite)
endif()
