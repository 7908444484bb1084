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
  if(NOT arg_LIBFUZZER)
    cmake_language(EVAL CODE "cmake_language(DEFER CALL _cachetest_add_cmplog ${name})")
  endif()
endfunction()

# <name>.cmplog shows AFL++ what the store compares its input with. It is a second program because
# ASan hides short constants from CmpLog. It is added last, once the first has all its settings.
function(_cachetest_add_cmplog name)
  set(twin ${name}.cmplog)
  add_executable(${twin})
  foreach(property SOURCES INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_FEATURES COMPILE_OPTIONS
                   C_STANDARD CXX_STANDARD LINK_DIRECTORIES LINK_LIBRARIES LINK_OPTIONS
                   EXCLUDE_FROM_ALL INTERPROCEDURAL_OPTIMIZATION RUNTIME_OUTPUT_DIRECTORY)
    get_property(value TARGET ${name} PROPERTY ${property})
    list(REMOVE_ITEM value -fsanitize=address,undefined)
    set_property(TARGET ${twin} PROPERTY ${property} ${value})
  endforeach()
  foreach(property C_COMPILER_LAUNCHER C_LINKER_LAUNCHER CXX_COMPILER_LAUNCHER CXX_LINKER_LAUNCHER)
    get_property(launcher TARGET ${name} PROPERTY ${property})
    set_property(TARGET ${twin} PROPERTY ${property} env AFL_LLVM_CMPLOG=1 ${launcher})
  endforeach()
  add_dependencies(${name} ${twin})
endfunction()
