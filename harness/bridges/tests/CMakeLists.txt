if(CACHETEST_SANITIZE)
  return()
endif()

# Built so that the compiler's warnings and clang-tidy reach the template too.
add_library(template_store OBJECT ../templates/c/store.c)
target_link_libraries(template_store PRIVATE cachetest::store)

add_test(NAME bridge.go.build COMMAND go build -buildvcs=false -o ${CMAKE_CURRENT_BINARY_DIR}/store
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/stores)
set_tests_properties(bridge.go.build PROPERTIES FIXTURES_SETUP go_store)

# One test program serves every bridge. It is given the command that starts that bridge's store.
add_executable(test_bridge bridge_test.c)
target_link_libraries(test_bridge PRIVATE harness harness_testing)
set(stores ${CMAKE_CURRENT_SOURCE_DIR}/stores)
add_test(NAME bridge.go COMMAND test_bridge go "'${CMAKE_CURRENT_BINARY_DIR}/store'")
add_test(NAME bridge.node COMMAND test_bridge node "node '${stores}/store.mjs'")
add_test(NAME bridge.python COMMAND test_bridge python "python3 -B '${stores}/store.py'")
set_tests_properties(bridge.go PROPERTIES FIXTURES_REQUIRED go_store)
set_tests_properties(bridge.python PROPERTIES
                     ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/${CACHETEST_DATA_DIR}/bridges/python)

cachetest_test(new SOURCES new_test.c LIBS harness_testing)
cachetest_test(protocol_page SOURCES protocol_page_test.c LIBS harness_testing)
