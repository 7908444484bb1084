pkg_check_modules(GLIB REQUIRED IMPORTED_TARGET glib-2.0)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl)

# Everything of the command but main(), so that tests and parser fuzzers can link it.
file(GLOB sources CONFIGURE_DEPENDS command/*.c exec/*.c findings/*.c fuzzing/*.c jsonl/*.c report/*.c
     terminal/*.c worker/*.c)
list(FILTER sources EXCLUDE REGEX "/(main|lock_hooks)\\.c$")
add_library(cachetest_harness STATIC ${sources})
target_include_directories(cachetest_harness PUBLIC .)
target_link_libraries(cachetest_harness PUBLIC cachetest_fuzz_internal PkgConfig::GLIB
                                               PkgConfig::JANSSON PkgConfig::YAJL ${CMAKE_DL_LIBS})
target_compile_definitions(cachetest_harness PUBLIC
  CACHETEST_VERSION="${PROJECT_VERSION}"
  CACHETEST_PLUGIN_DIR="${CACHETEST_PLUGIN_DIR}"
  CACHETEST_DATA_DIR="${CACHETEST_DATA_DIR}"
  CACHETEST_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")

add_executable(cachetest command/main.c worker/lock_hooks.c)
target_link_libraries(cachetest PRIVATE cachetest_harness)
set_target_properties(cachetest PROPERTIES ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_executable(cachetest::cachetest ALIAS cachetest)
install(TARGETS cachetest EXPORT cachetest RUNTIME DESTINATION bin)
install(FILES ${PROJECT_SOURCE_DIR}/docs/cachetest.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC FILES_MATCHING PATTERN *.md)

add_subdirectory(bridges)

if(CACHETEST_TESTS OR CACHETEST_BENCHMARKS)
  add_library(harness ALIAS cachetest_harness)
  add_subdirectory(stores)
  if(NOT CACHETEST_SANITIZE) # they have sanitizers of their own
    include(fuzzing/targets.cmake)
  endif()
endif()
if(CACHETEST_TESTS)
  add_subdirectory(libraries)
  add_subdirectory(tests)
  add_subdirectory(exec/tests)
  add_subdirectory(fuzzing/tests)
endif()
if(CACHETEST_BENCHMARKS)
  add_subdirectory(bench)
endif()
