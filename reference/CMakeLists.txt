# Stores to read and to use, and the cache built on any store.

add_library(cachetest_reference INTERFACE)
target_include_directories(cachetest_reference INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(cachetest_reference INTERFACE cachetest::store Threads::Threads)
cachetest_public(cachetest_reference reference)
install(DIRECTORY include/ TYPE INCLUDE)

# cachetest_bundled_store(<name> SOURCES ... [CLIENT <pkg-config module>]) makes the plug-in
# <name>.so (target <name>_plugin) and the library cachetest::<name>, unless the client is missing.
# Clients are linked by their flags, not as targets, so the installed package looks for none.
function(cachetest_bundled_store name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" CLIENT SOURCES)
  if(arg_CLIENT)
    pkg_check_modules(${name}_client QUIET ${arg_CLIENT})
    if(NOT ${name}_client_FOUND)
      message(STATUS "Leaving out the ${name} store: pkg-config does not find ${arg_CLIENT}")
      return()
    endif()
  endif()

  set(targets cachetest_${name})
  if(NOT CACHETEST_EMBEDDED)
    cachetest_plugin(${name}_plugin ${CACHETEST_PLUGIN_DIR}/${name} ${arg_SOURCES})
    install(TARGETS ${name}_plugin DESTINATION ${CACHETEST_PLUGIN_DIR})
    list(APPEND targets ${name}_plugin)
  endif()

  add_library(cachetest_${name} STATIC ${arg_SOURCES})
  target_compile_definitions(cachetest_${name} PRIVATE CACHE_STORE_LINKED)
  cachetest_public(cachetest_${name} ${name})
  cachetest_pkgconfig(cachetest-${name} "The ${name} cache store"
                      LIBS -lcachetest_${name} -pthread REQUIRES ${arg_CLIENT})

  foreach(target IN LISTS targets)
    target_include_directories(${target} SYSTEM PRIVATE ${${name}_client_INCLUDE_DIRS})
    target_link_libraries(${target} PUBLIC cachetest::reference PRIVATE ${${name}_client_LDFLAGS})
  endforeach()
endfunction()

cachetest_bundled_store(memory SOURCES stores/memory.c)
cachetest_bundled_store(sqlite SOURCES stores/sqlite.c CLIENT sqlite3)

add_subdirectory(cache)
include(stores/server/stores.cmake)
add_subdirectory(coherence)

if(CACHETEST_TESTS)
  foreach(name memory sqlite)
    cachetest_test(store_${name} SOURCES stores/tests/${name}_test.c LIBS cachetest::${name}
                   SANITIZE MEMCHECK)
  endforeach()
  foreach(topic fork sync)
    cachetest_test(store_sqlite_${topic} SOURCES stores/tests/sqlite_${topic}_test.c
                   LIBS cachetest::sqlite SANITIZE)
  endforeach()
  cachetest_test(store_sqlite_log SOURCES stores/tests/sqlite_log_test.c LIBS cachetest::sqlite
                 SANITIZE ONE_THREAD)
  add_subdirectory(examples)

  # For the compiler's warnings and the linter. Their test builds them as a reader would.
  add_library(simple_stores OBJECT stores/simple/memory.c stores/simple/sqlite.c)
  target_link_libraries(simple_stores PRIVATE cachetest::store)
endif()
