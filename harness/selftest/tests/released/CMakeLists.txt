# What users of version 0.1.0 rely on, tested through the command alone. The header, the case ids,
# the replay files and the histories here are frozen: if one stops working, fix the kit.

if(CACHETEST_SANITIZE)
  return()
endif()

# Not cachetest_plugin, which would offer the current store.h.
foreach(name lawful broken)
  add_library(abi1_${name} MODULE abi1/store.c)
  target_include_directories(abi1_${name} PRIVATE abi1)
  target_compile_definitions(abi1_${name} PRIVATE IGNORES_THE_OWNER=$<STREQUAL:${name},broken>)
  target_link_libraries(abi1_${name} PRIVATE Threads::Threads)
  set_target_properties(abi1_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/abi1)
endforeach()

foreach(name cases files json options plugin)
  cachetest_test(released.${name} SOURCES ${name}_test.c LIBS harness_testing)
  add_dependencies(test_released.${name} abi1_lawful abi1_broken)
endforeach()
