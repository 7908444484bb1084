# The stores that keep their rows on a server. Each is left out if its client library is missing.

# cachetest_server_store(<name> <pkg-config modules> <file in this folder>...)
function(cachetest_server_store name client)
  set(parts ${ARGN} ${name}_link.c attempt.c dial.c errand.c pool.c prepared.c repair.c target.c)
  list(TRANSFORM parts PREPEND stores/server/)
  cachetest_bundled_store(${name} CLIENT "${client}" SOURCES stores/${name}.c ${parts})
endfunction()

cachetest_server_store(postgres libpq postgres_connect.c prune.c)
cachetest_server_store(mysql libmariadb prune.c sigpipe.c)
cachetest_server_store(redis "hiredis;openssl" sigpipe.c stream.c)

if(TARGET cachetest_mysql)
  target_link_libraries(cachetest_mysql PRIVATE ${CMAKE_DL_LIBS})
endif()

if(TARGET cachetest_redis AND NOT CACHETEST_EMBEDDED)
  cachetest_plugin(redis_recipe ${CACHETEST_PLUGIN_DIR}/redis-recipe stores/redis_recipe.c)
  target_include_directories(redis_recipe SYSTEM PRIVATE ${redis_client_INCLUDE_DIRS})
  target_link_libraries(redis_recipe PRIVATE cachetest::redis)
  install(TARGETS redis_recipe DESTINATION ${CACHETEST_PLUGIN_DIR})
endif()

if(CACHETEST_TESTS)
  add_subdirectory(stores/server/tests)
endif()
