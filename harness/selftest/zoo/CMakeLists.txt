# The zoo is never sanitized or built for debugging: it stands for a user's ordinary plug-in.
set_directory_properties(PROPERTIES LINK_OPTIONS "")
add_compile_options(-O2 -fno-sanitize=all)

pkg_check_modules(ZOO_DATABASES REQUIRED IMPORTED_TARGET sqlite3 lmdb)

file(GLOB specimens CONFIGURE_DEPENDS bases/*.c broken/*.c lawful/*.c)
add_library(zoo_specimens OBJECT zoo.c intercept.c ${specimens})
# The few files of the kit that give a key its name.
set(kit ${PROJECT_SOURCE_DIR}/cachetest/src)
target_sources(zoo_specimens PRIVATE ${kit}/base/base.c ${kit}/base/text.c ${kit}/contract/name.c
                                     ${kit}/contract/value.c)
target_include_directories(zoo_specimens PUBLIC . PRIVATE ${kit})
target_link_libraries(zoo_specimens PUBLIC cachetest::store PkgConfig::ZOO_DATABASES Threads::Threads)

cachetest_plugin(zoo zoo/zoo)
target_link_libraries(zoo PRIVATE zoo_specimens)

add_executable(zoo_list list.c)
target_link_libraries(zoo_list PRIVATE zoo_specimens)
set_target_properties(zoo_list PROPERTIES OUTPUT_NAME list
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/zoo)
