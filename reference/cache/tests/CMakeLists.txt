add_library(cache_fixture STATIC fixture.c)
target_include_directories(cache_fixture PUBLIC ..)
target_link_libraries(cache_fixture PUBLIC cachetest::cache cachetest::sqlite cachetest_testing)

foreach(name values remember lock near coherence)
  cachetest_test(cache_${name} SOURCES ${name}_test.c LIBS cache_fixture SANITIZE MEMCHECK)
endforeach()
foreach(name agreement bytes counters entry fencing format freshness renewal stale)
  cachetest_test(cache_${name} SOURCES ${name}_test.c LIBS cache_fixture SANITIZE)
endforeach()

cachetest_test(cache_bounded SOURCES bounded_test.c LIBS cachetest::cache SANITIZE MEMCHECK)

foreach(name interleaving line)
  cachetest_test(cache_${name} SOURCES ${name}_test.c processes.c SANITIZE ONE_THREAD
                 LIBS cachetest::cache cachetest::sqlite)
endforeach()

cachetest_test(cache_out_of_memory SOURCES out_of_memory_test.c SANITIZE MEMCHECK LIBS
  cachetest::cache -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)

add_executable(cache_lock_processes lock_processes.c)
target_link_libraries(cache_lock_processes PRIVATE cachetest::cache cachetest_testing
                                                   ${CMAKE_DL_LIBS})
add_dependencies(cache_lock_processes sqlite_plugin)
add_test(NAME cache_lock_processes COMMAND cache_lock_processes $<TARGET_FILE:sqlite_plugin>)
