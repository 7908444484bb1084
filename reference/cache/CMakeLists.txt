pkg_check_modules(cache_needs QUIET nettle jansson)
if(NOT cache_needs_FOUND)
  message(STATUS "Leaving out the cache library: pkg-config does not find nettle and jansson")
  return()
endif()

add_library(cachetest_cache STATIC annex.c buffer.c client.c codec.c counters.c entry.c
            entry_read.c entry_row.c fence.c flights.c json.c lease.c ledger.c line.c lock.c
            lock_grant.c lock_keeper.c near.c near_alarm.c near_read.c near_row.c near_table.c
            near_write.c permit.c request.c stamps.c store_calls.c ticker.c values.c version.c)
target_include_directories(cachetest_cache SYSTEM PUBLIC ${cache_needs_INCLUDE_DIRS})
target_link_libraries(cachetest_cache PUBLIC cachetest::memory ${cache_needs_LDFLAGS})
cachetest_public(cachetest_cache cache)
cachetest_pkgconfig(cachetest-cache "A cache, locks and a near cache on any store"
                    LIBS -lcachetest_cache REQUIRES cachetest-memory nettle jansson)

if(CACHETEST_TESTS)
  add_subdirectory(tests)
endif()
