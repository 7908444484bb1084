# Settings and helpers that every part of the tree builds with.

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wformat=2 -Wno-format-nonliteral
                    -Wno-missing-field-initializers
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
                    $<$<BOOL:${CACHETEST_STRICT}>:-Werror>)
if(CACHETEST_SANITIZE)
  add_compile_options(-fsanitize=${CACHETEST_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CACHETEST_SANITIZE})
  string(COMPARE EQUAL "${CACHETEST_SANITIZE}" thread with_tsan)
  add_compile_definitions(CT_SANITIZED=1 CT_THREAD_SANITIZED=${with_tsan})
endif()

# The build tree mirrors an install, so the command finds its files the same way in both.
set(CACHETEST_PLUGIN_DIR lib/cachetest)
set(CACHETEST_DATA_DIR share/cachetest)

# cachetest_plugin(<target> <file> <source>...) builds <file>.so, relative to the build tree.
function(cachetest_plugin target file)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET file FILENAME name)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE cachetest::store Threads::Threads)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
endfunction()

# cachetest_public(<target> <name>) installs a library, and offers it as cachetest::<name>.
function(cachetest_public target name)
  add_library(cachetest::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT cachetest)
endfunction()

# cachetest_ship(<source> <destination>) puts a file in the data folder, of the build tree too.
function(cachetest_ship source destination)
  set(path ${CACHETEST_DATA_DIR}/${destination})
  configure_file(${source} ${PROJECT_BINARY_DIR}/${path} COPYONLY)
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  install(FILES ${source} DESTINATION ${folder} RENAME ${name})
endfunction()

if(CACHETEST_TESTS)
  enable_testing()
  find_program(VALGRIND valgrind REQUIRED)
endif()

# cachetest_test(<name> SOURCES ... [LIBS ...] [SANITIZE [ONE_THREAD]] [MEMCHECK]) adds a cmocka program.
# With SANITIZE it also runs in the ASan and TSan builds, or with ONE_THREAD in the first alone.
# With MEMCHECK it also runs under valgrind.
function(cachetest_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "SANITIZE;ONE_THREAD;MEMCHECK" "" "SOURCES;LIBS")
  if((CACHETEST_SANITIZE AND NOT arg_SANITIZE) OR
     (CACHETEST_SANITIZE STREQUAL thread AND arg_ONE_THREAD))
    return()
  endif()
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${arg_LIBS} cachetest_testing)
  add_test(NAME ${name} COMMAND test_${name})
  if(CACHETEST_SANITIZE)
    # GLib before 2.76 recycles blocks behind a sanitizer's back.
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT G_SLICE=always-malloc)
  endif()
  if(arg_MEMCHECK AND NOT CACHETEST_SANITIZE)
    add_test(NAME ${name}.memcheck
             COMMAND ${VALGRIND} --quiet --error-exitcode=1 --leak-check=full --fair-sched=yes
                     $<TARGET_FILE:test_${name}>)
  endif()
endfunction()

# cachetest_pkgconfig(<name> <description> [LIBS ...] [REQUIRES ...]) installs <name>.pc.
function(cachetest_pkgconfig name description)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "LIBS;REQUIRES")
  list(JOIN arg_LIBS " " libs)
  list(JOIN arg_REQUIRES " " requires)
  file(RELATIVE_PATH to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/library.pc.in ${name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc
          DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
