# Installs a file under the data folder, and mirrors it in the build tree.
function(ship source destination)
  set(path ${CACHETEST_DATA_DIR}/${destination})
  configure_file(${source} ${PROJECT_BINARY_DIR}/${path} COPYONLY)
  cmake_path(GET path PARENT_PATH folder)
  install(FILES ${source} DESTINATION ${folder})
endfunction()

foreach(bridge go/cachetest.go go/go.mod node/cachetest_bridge.cjs python/cachetest_bridge.py)
  ship(${bridge} bridges/${bridge})
endforeach()

file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} templates/*)
foreach(template IN LISTS templates)
  ship(${template} ${template})
endforeach()
ship(${PROJECT_SOURCE_DIR}/cachetest/include/cachetest/store.h templates/c/store.h)

if(CACHETEST_TESTS)
  add_subdirectory(tests)
endif()
