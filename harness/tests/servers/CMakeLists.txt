# Tests against real servers. A missing client library or server is a failure, not a skip.

set(kinds postgres mysql redis)
foreach(library ${kinds} coherence)
  if(NOT TARGET cachetest_${library})
    add_test(NAME servers.${library}.is-built COMMAND ${CMAKE_COMMAND} -E false)
    return()
  endif()
endforeach()

add_library(server_testing STATIC calls.c relay.c server.c)
target_link_libraries(server_testing PUBLIC harness_testing cachetest::postgres cachetest::mysql
                                            cachetest::redis cachetest::coherence)

# server_test(<name> <kind>... [SANITIZE]) runs <name>_test.c once with each kind of server.
function(server_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg SANITIZE "" "")
  if(CACHETEST_SANITIZE AND NOT arg_SANITIZE)
    return()
  endif()
  add_executable(test_server_${name} ${name}_test.c)
  target_link_libraries(test_server_${name} PRIVATE server_testing)
  foreach(kind IN LISTS arg_UNPARSED_ARGUMENTS)
    set(with ${PROJECT_SOURCE_DIR}/harness/servers with)
    set(server ${with} ${kind})
    if(kind STREQUAL pgbouncer)
      list(PREPEND server ${with} postgres)
    endif()
    add_test(NAME servers.${kind}.${name} COMMAND ${server} $<TARGET_FILE:test_server_${name}>)
    set_tests_properties(servers.${kind}.${name} PROPERTIES TIMEOUT 600)
  endforeach()
endfunction()

server_test(backend ${kinds})
server_test(connection ${kinds} SANITIZE)
server_test(abandoned_work postgres pgbouncer mysql)
server_test(host ${kinds} SANITIZE)
server_test(prune postgres mysql)
server_test(setup ${kinds} pgbouncer)
server_test(tls mysql redis)
server_test(restart ${kinds})
server_test(kit ${kinds})
server_test(coherence redis SANITIZE)

cachetest_test(servers.script SOURCES script_test.c LIBS harness_testing)
cachetest_test(servers.target SOURCES target_test.c LIBS server_testing SANITIZE)
target_include_directories(test_servers.target PRIVATE ${PROJECT_SOURCE_DIR}/reference/stores/server
                                                       ${redis_client_INCLUDE_DIRS})

if(NOT CACHETEST_SANITIZE)
  add_subdirectory(${PROJECT_SOURCE_DIR}/harness/stores/server broken)
endif()
