if(NOT TARGET cachetest_cache OR NOT TARGET cachetest_redis)
  message(STATUS "Leaving out the coherence library: it needs the cache and the redis store")
  return()
endif()

add_library(cachetest_coherence STATIC channel.c coherence.c intents.c listener.c)
target_include_directories(cachetest_coherence PRIVATE ..)
target_include_directories(cachetest_coherence SYSTEM PRIVATE ${redis_client_INCLUDE_DIRS})
target_link_libraries(cachetest_coherence PUBLIC cachetest::cache cachetest::redis)
cachetest_public(cachetest_coherence coherence)
cachetest_pkgconfig(cachetest-coherence "Coherence between near caches, over Redis"
                    LIBS -lcachetest_coherence REQUIRES cachetest-cache cachetest-redis)

if(TARGET server_testing)
  add_subdirectory(tests)
endif()
