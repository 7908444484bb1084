if(CACHETEST_SANITIZE)
  return()
endif()

# Built so that the compiler's warnings and clang-tidy reach the template too.
add_library(template_store OBJECT ${PROJECT_SOURCE_DIR}/harness/bridges/templates/c/store.c)
target_link_libraries(template_store PRIVATE cachetest::store)

set(stores ${CMAKE_CURRENT_SOURCE_DIR}/stores)
set(built ${CMAKE_CURRENT_BINARY_DIR})
add_test(NAME bridge.go.build COMMAND go build -buildvcs=false -o ${built}/
         "-gcflags=sync=-l -d=maymorestack=runtime.mayMoreStackPreempt" ./...
         WORKING_DIRECTORY ${stores})
set_tests_properties(bridge.go.build PROPERTIES FIXTURES_SETUP go_stores)

# One test program serves every bridge. It is given the commands that start that bridge's stores.
add_executable(test_bridge bridge_test.c)
target_link_libraries(test_bridge PRIVATE harness harness_testing)
add_test(NAME bridge.go COMMAND test_bridge go "'${built}/memory'" "'${built}/files'")
add_test(NAME bridge.node
         COMMAND test_bridge node "node '${stores}/memory.mjs'" "node '${stores}/files.mjs'")
add_test(NAME bridge.python COMMAND test_bridge python "python3 -B '${stores}/memory.py'"
                                                       "python3 -B '${stores}/files.py'")
set_tests_properties(bridge.go PROPERTIES FIXTURES_REQUIRED go_stores)
set_tests_properties(bridge.python PROPERTIES
                     ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/${CACHETEST_DATA_DIR}/bridges/python)

cachetest_test(misbehaving SOURCES misbehaving_test.c LIBS harness_testing)
cachetest_test(new SOURCES new_test.c LIBS harness_testing)
cachetest_test(protocol_page SOURCES protocol_page_test.c LIBS harness_testing)
