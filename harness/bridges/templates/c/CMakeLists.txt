cmake_minimum_required(VERSION 3.21)
project(@NAME@ LANGUAGES C)

find_package(cachetest REQUIRED)
find_package(Threads REQUIRED)

add_library(store MODULE store.c)
set_target_properties(store PROPERTIES PREFIX "")
target_link_libraries(store PRIVATE cachetest::store Threads::Threads)

enable_testing()
add_test(NAME contract COMMAND cachetest::cachetest run $<TARGET_FILE:store>)
