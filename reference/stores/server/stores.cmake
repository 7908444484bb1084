# The stores that keep their rows on a server. Each is left out if its client library is missing.

set(pool stores/server/attempt.c stores/server/pool.c stores/server/target.c)
cachetest_bundled_store(postgres CLIENT libpq
                        SOURCES stores/postgres.c stores/server/postgres_link.c ${pool})
cachetest_bundled_store(mysql CLIENT libmariadb
                        SOURCES stores/mysql.c stores/server/mysql_link.c ${pool})
cachetest_bundled_store(redis CLIENT hiredis
                        SOURCES stores/redis.c stores/server/redis_link.c ${pool})

if(TARGET cachetest_redis AND NOT CACHETEST_EMBEDDED)
  cachetest_plugin(redis_recipe ${CACHETEST_PLUGIN_DIR}/redis-recipe stores/redis_recipe.c)
  target_include_directories(redis_recipe SYSTEM PRIVATE ${redis_client_INCLUDE_DIRS})
  target_link_libraries(redis_recipe PRIVATE cachetest::redis)
  install(TARGETS redis_recipe DESTINATION ${CACHETEST_PLUGIN_DIR})
endif()
