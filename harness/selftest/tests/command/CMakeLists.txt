# The command, as a user meets it.

cachetest_plugin(awkward_store awkward awkward_store.c)
target_link_libraries(awkward_store PRIVATE cachetest::memory)
cachetest_plugin(racy_store racy racy_store.c)
target_link_libraries(racy_store PRIVATE cachetest::memory)
cachetest_plugin(edited_racy_store edited-racy racy_store.c)
target_link_libraries(edited_racy_store PRIVATE cachetest::memory)
target_compile_definitions(edited_racy_store PRIVATE COUNTS_ADDS)

cachetest_plugin(namesake_store namesake namesake_store.c)
target_link_libraries(namesake_store PRIVATE cachetest::memory)

foreach(name builds)
  cachetest_test(command.${name} SOURCES ${name}_test.c LIBS harness_testing)
endforeach()
foreach(name usage reports findings saving plan isolation known_failing speed)
  cachetest_test(command.${name} SOURCES ${name}_test.c LIBS harness_testing)
endforeach()
cachetest_test(command.references SOURCES references_test.c LIBS harness_testing SANITIZE)
cachetest_test(command.secrets SOURCES secrets_test.c LIBS cachetest_harness SANITIZE)
