if(CACHETEST_SANITIZE)
  return()
endif()

# Built so that the compiler's warnings and clang-tidy reach the template too.
add_library(template_store OBJECT ${PROJECT_SOURCE_DIR}/harness/bridges/templates/c/store.c)
target_link_libraries(template_store PRIVATE cachetest::store)

set(stores ${CMAKE_CURRENT_SOURCE_DIR}/stores)
set(built ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bridge.go.build COMMAND go build -buildvcs=false -o ${built}/
         "-gcflags=sync=-l -d=maymorestack=runtime.mayMoreStackPreempt" ./files ./memory
         WORKING_DIRECTORY ${stores})
set_tests_properties(bridge.go.build PROPERTIES FIXTURES_SETUP go_stores)
file(GLOB_RECURSE java_bridge CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/harness/bridges/java/*.java)
add_test(NAME bridge.java.build
         COMMAND javac -J-XX:TieredStopAtLevel=1 -XDstringConcat=inline -Xlint:all,-try -Werror
                 --add-exports java.base/jdk.internal.org.objectweb.asm=ALL-UNNAMED
                 -d ${built}/classes ${java_bridge} Folder.java Memory.java Races.java
         WORKING_DIRECTORY ${stores})
set_tests_properties(bridge.java.build PROPERTIES FIXTURES_SETUP java_stores)
set(java "java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData -cp '${built}/classes'")

# One test program serves every bridge. It is given the commands that start that bridge's stores.
add_executable(test_bridge bridge_test.c)
target_link_libraries(test_bridge PRIVATE harness harness_testing)
add_test(NAME bridge.go COMMAND test_bridge go "'${built}/memory'" "'${built}/files'")
add_test(NAME bridge.node
         COMMAND test_bridge node "node '${stores}/memory.mjs'" "node '${stores}/files.mjs'")
add_test(NAME bridge.python COMMAND test_bridge python "python3 -B '${stores}/memory.py'"
                                                       "python3 -B '${stores}/files.py'")
add_test(NAME bridge.ruby COMMAND test_bridge ruby "ruby --disable-gems '${stores}/memory.rb'"
                                                   "ruby --disable-gems '${stores}/files.rb'")
add_test(NAME bridge.php
         COMMAND test_bridge php "php -n '${stores}/memory.php'" "php -n '${stores}/files.php'")
add_test(NAME bridge.java COMMAND test_bridge java "${java} Memory" "${java} Folder")
set_tests_properties(bridge.java PROPERTIES FIXTURES_REQUIRED java_stores)
set_tests_properties(bridge.go PROPERTIES FIXTURES_REQUIRED go_stores)

add_test(NAME races.go.build COMMAND go run cachetest/build -buildvcs=false -o ${built}/ ./races
         WORKING_DIRECTORY ${stores})
add_test(NAME races.java.build
         COMMAND jar --create --file ${built}/agent.jar
                 --manifest ${PROJECT_SOURCE_DIR}/harness/bridges/java/agent/manifest.txt)
add_executable(test_races races_test.c)
target_link_libraries(test_races PRIVATE harness_testing)
add_test(NAME races.go COMMAND test_races go "'${built}/races'")
add_test(NAME races.node COMMAND test_races node "node '${stores}/races.cjs'")
add_test(NAME races.python COMMAND test_races python "python3 -B '${stores}/races.py'")
add_test(NAME races.asyncio COMMAND test_races asyncio "python3 -B '${stores}/races_async.py'")
add_test(NAME races.ruby COMMAND test_races ruby "ruby --disable-gems '${stores}/races.rb'")
add_test(NAME races.java COMMAND test_races java "${java} '-javaagent:${built}/agent.jar' Races")
set_tests_properties(races.go.build PROPERTIES FIXTURES_SETUP go_races)
set_tests_properties(races.go PROPERTIES FIXTURES_REQUIRED go_races)
set_tests_properties(races.java.build PROPERTIES FIXTURES_SETUP java_agent)
set_tests_properties(races.java PROPERTIES FIXTURES_REQUIRED "java_stores;java_agent")

set_tests_properties(bridge.python races.python races.asyncio PROPERTIES
                     ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/${CACHETEST_DATA_DIR}/bridges/python)

# Debian's Rust is the oldest that the crate supports, so it comes before any on PATH.
set(rustc /usr/bin/rustc --edition 2021 -C opt-level=1 -D warnings --out-dir ${built})
add_test(NAME rust.crate COMMAND ${rustc} --crate-type rlib --crate-name cachetest
                                 ${PROJECT_SOURCE_DIR}/harness/bridges/rust/src/lib.rs)
add_test(NAME rust.build COMMAND ${rustc} --crate-type cdylib -L ${built} --extern cachetest
                                 ${stores}/memory.rs)
add_executable(test_rust rust_test.c)
target_link_libraries(test_rust PRIVATE harness_testing)
add_test(NAME rust COMMAND test_rust ${built}/libmemory.so)
set_tests_properties(rust.crate PROPERTIES FIXTURES_SETUP rust_crate)
set_tests_properties(rust.build PROPERTIES FIXTURES_REQUIRED rust_crate FIXTURES_SETUP rust_store)
set_tests_properties(rust PROPERTIES FIXTURES_REQUIRED rust_store)

cachetest_test(misbehaving SOURCES misbehaving_test.c LIBS harness_testing)
cachetest_test(new SOURCES new_test.c LIBS harness_testing)
cachetest_test(protocol_page SOURCES protocol_page_test.c LIBS harness_testing)
