if(NOT (TARGET cachetest_postgres AND TARGET cachetest_mysql AND TARGET cachetest_redis))
  message(STATUS "Leaving out the servers benchmark: it needs all three server stores")
  return()
endif()

set(support ${PROJECT_SOURCE_DIR}/reference/stores/server/tests)
add_executable(against_bare_client main.c bare_mysql.c bare_postgres.c bare_redis.c
                                   ${support}/relay.c ${support}/server.c)
target_include_directories(against_bare_client PRIVATE ${support})
target_include_directories(against_bare_client SYSTEM PRIVATE ${postgres_client_INCLUDE_DIRS}
                           ${mysql_client_INCLUDE_DIRS} ${redis_client_INCLUDE_DIRS})
target_link_libraries(against_bare_client PRIVATE cachetest::postgres cachetest::mysql
                                                  cachetest::redis PkgConfig::GLIB ${CMAKE_DL_LIBS})
set_target_properties(against_bare_client PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
