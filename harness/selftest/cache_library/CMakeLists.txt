# Plug-ins that present the cache library as a store, so that the kit can judge it.
if(CACHETEST_SANITIZE)
  return()
endif()

add_library(cache_adapter OBJECT adapter.c board.c flaws.c gaps.c)
target_include_directories(cache_adapter PRIVATE ${PROJECT_SOURCE_DIR}/reference/cache)
target_link_libraries(cache_adapter PUBLIC cachetest::cache cachetest::sqlite)
foreach(name store_add store_delete_if store_extend store_holds fence_draw
             lease_revoke lease_revoke_and_delete stamps_take read_load flights_close
             flights_note_message table_receive)
  target_link_options(cache_adapter INTERFACE -Wl,--wrap=cache_${name})
endforeach()

cachetest_plugin(cache_locks_plugin cache_library/locks locks.c)
cachetest_plugin(cache_reads_plugin cache_library/reads reads.c layers.c)
target_link_libraries(cache_locks_plugin PRIVATE cache_adapter)
target_link_libraries(cache_reads_plugin PRIVATE cache_adapter)

cachetest_test(cache_library SOURCES library_test.c LIBS harness_testing)
add_dependencies(test_cache_library cache_locks_plugin cache_reads_plugin)
