# The command, as a user meets it.

cachetest_plugin(awkward_store awkward awkward_store.c)
target_link_libraries(awkward_store PRIVATE cachetest::memory)

foreach(name usage reports isolation known_failing speed)
  cachetest_test(command.${name} SOURCES ${name}_test.c LIBS harness_testing)
endforeach()
cachetest_test(command.references SOURCES references_test.c LIBS harness_testing SANITIZE)
cachetest_test(command.secrets SOURCES secrets_test.c LIBS cachetest_harness SANITIZE)
