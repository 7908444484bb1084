# What is installed beside the programs. The manual keeps its place among the sources that it
# links to, so that every link works.

set(top ${PROJECT_SOURCE_DIR})
install(FILES ${top}/README.md ${top}/CHANGELOG.md ${top}/action.yml TYPE DOC)
install(DIRECTORY ${top}/docs ${top}/reference TYPE DOC
        PATTERN tests EXCLUDE PATTERN CMakeLists.txt EXCLUDE PATTERN *.cmake EXCLUDE PATTERN *.1 EXCLUDE)
foreach(folder cachetest/include fuzz/corpus harness/ci harness/selftest/libraries/alone)
  install(DIRECTORY ${top}/${folder}/ DESTINATION ${CMAKE_INSTALL_DOCDIR}/${folder}
          USE_SOURCE_PERMISSIONS)
endforeach()

install(FILES ${top}/docs/cachetest.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES cachetest.bash RENAME cachetest
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES _cachetest DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
