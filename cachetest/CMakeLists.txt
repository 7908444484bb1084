add_library(cachetest_store INTERFACE)
target_include_directories(cachetest_store INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
cachetest_public(cachetest_store store)
cachetest_pkgconfig(cachetest "The cache store interface")
install(DIRECTORY include/ TYPE INCLUDE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(cachetest_kit STATIC ${sources})
target_link_libraries(cachetest_kit PUBLIC cachetest::store Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(cachetest_kit PRIVATE src)
cachetest_public(cachetest_kit kit)

# The kit with its private headers, for the rest of this tree.
add_library(cachetest_internal INTERFACE)
target_link_libraries(cachetest_internal INTERFACE cachetest_kit)
target_include_directories(cachetest_internal INTERFACE src)

add_subdirectory(cmocka)

if(CACHETEST_TESTS)
  add_subdirectory(tests)
endif()
