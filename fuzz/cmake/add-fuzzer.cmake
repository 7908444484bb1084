# cachetest_add_fuzzer(<name> [LIBFUZZER] <source>...)
#
# Adds an executable that fuzzes the store in the sources, with coverage, ASan and UBSan. It is for
# AFL++ unless LIBFUZZER is given. Add libraries and include folders to it as to any target.
function(cachetest_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg LIBFUZZER "" "")
  if(arg_LIBFUZZER)
    set(engine LIBFUZZER)
    set(compiler clang)
    set(packages "clang and libclang-rt-dev")
  else()
    set(engine AFL)
    set(compiler afl-clang-fast)
    set(packages "afl++ and libclang-rt-dev")
  endif()
  find_program(CACHETEST_${engine}_C ${compiler})
  find_program(CACHETEST_${engine}_CXX ${compiler}++)
  if(NOT CACHETEST_${engine}_C)
    message(FATAL_ERROR "${name} needs ${compiler}. On Debian, install ${packages}.")
  endif()

  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  set(sanitizers -fsanitize=fuzzer -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(${name} PRIVATE ${sanitizers} -g -O2 -fno-omit-frame-pointer -UNDEBUG
                                         -Wno-unknown-warning-option)
  target_link_options(${name} PRIVATE ${sanitizers} LINKER:-u,LLVMFuzzerTestOneInput)
  target_link_libraries(${name} PRIVATE cachetest::fuzz)

  # CMake has one compiler for each language, so a launcher puts the engine's in its place.
  foreach(language C CXX)
    set(launcher sh ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/instrument.sh
                 ${CACHETEST_${engine}_${language}})
    set_target_properties(${name} PROPERTIES ${language}_COMPILER_LAUNCHER "${launcher}"
                                             ${language}_LINKER_LAUNCHER "${launcher}")
  endforeach()
  set_target_properties(${name} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
endfunction()
