cachetest_test(fuzz SOURCES fuzz_test.c LIBS harness_testing cachetest_internal SANITIZE)
cachetest_test(replay SOURCES replay_test.c LIBS harness_testing cachetest_internal SANITIZE)
if(CACHETEST_SANITIZE)
  return()
endif()
cachetest_test(afl SOURCES afl_test.c LIBS harness_testing)

# The parsers are compiled again with coverage. The rest of the harness comes from its library.
set(command ${PROJECT_SOURCE_DIR}/harness/src)
file(GLOB parsers CONFIGURE_DEPENDS ${command}/jsonl/*.c ${command}/report/patterns.c
     ${command}/exec/reply.c ${PROJECT_SOURCE_DIR}/cachetest/src/program/*.c)
cachetest_add_fuzzer(parsers_fuzz LIBFUZZER parsers_fuzz.c ${parsers})
target_link_libraries(parsers_fuzz PRIVATE harness)
set_target_properties(parsers_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)

function(fuzz_parser name folder runs)
  file(GLOB seeds ${folder}/*)
  list(JOIN seeds , seeds)
  add_test(NAME parsers.${name}
           COMMAND parsers_fuzz -seed=1 -runs=${runs} -timeout=20 -seed_inputs=${seeds})
  set_tests_properties(parsers.${name} PROPERTIES ENVIRONMENT "PARSER=${name};G_SLICE=always-malloc")
endfunction()

fuzz_parser(replay ${PROJECT_SOURCE_DIR}/fuzz/corpus 10000)
fuzz_parser(history seeds/history 10000)
fuzz_parser(known-failing seeds/known-failing 5000)
fuzz_parser(reply seeds/reply 50000)
