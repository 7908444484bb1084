foreach(bridge go/cachetest.go go/go.mod node/cachetest_bridge.cjs python/cachetest_bridge.py)
  cachetest_ship(${bridge} bridges/${bridge})
endforeach()

file(GLOB_RECURSE templates CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} templates/*)
foreach(template IN LISTS templates)
  cachetest_ship(${template} ${template})
endforeach()
cachetest_ship(${PROJECT_SOURCE_DIR}/cachetest/include/cachetest/store.h templates/c/store.h)
