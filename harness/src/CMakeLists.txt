# Everything of the command but main(), so that tests and parser fuzzers can link it.
file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(FILTER sources EXCLUDE REGEX "/(main|lock_hooks|wait_hooks|real_functions)\\.c$")
add_library(cachetest_harness STATIC ${sources})
target_include_directories(cachetest_harness PUBLIC .)
target_link_libraries(cachetest_harness PUBLIC cachetest_fuzz_internal PkgConfig::GLIB
                                               PkgConfig::JANSSON PkgConfig::YAJL PkgConfig::DW
                                               ${CMAKE_DL_LIBS})
target_compile_definitions(cachetest_harness PUBLIC
  CACHETEST_VERSION="${PROJECT_VERSION}"
  CACHETEST_PLUGIN_DIR="${CACHETEST_PLUGIN_DIR}"
  CACHETEST_DATA_DIR="${CACHETEST_DATA_DIR}"
  CACHETEST_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")

add_executable(cachetest command/main.c supervisor/lock_hooks.c supervisor/wait_hooks.c
                         supervisor/real_functions.c)
target_link_libraries(cachetest PRIVATE cachetest_harness)
target_link_options(cachetest PRIVATE LINKER:-z,now) # so that no call is stepped through the linker
set_target_properties(cachetest PROPERTIES ENABLE_EXPORTS ON
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_executable(cachetest::cachetest ALIAS cachetest)
install(TARGETS cachetest EXPORT cachetest RUNTIME DESTINATION bin)
