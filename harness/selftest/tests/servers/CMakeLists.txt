# The harness against real servers. A missing client library or server is a failure, not a skip.

if(NOT (TARGET server_testing AND TARGET cachetest_coherence))
  add_test(NAME servers.are-built COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

server_test(kit postgres mysql redis)
cachetest_test(servers.script SOURCES script_test.c LIBS harness_testing)

if(NOT CACHETEST_SANITIZE)
  add_subdirectory(${PROJECT_SOURCE_DIR}/harness/selftest/zoo/server broken)
endif()
