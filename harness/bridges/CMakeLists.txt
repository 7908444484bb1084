function(files_in variable folder)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${folder}
       ${folder}/*)
  list(FILTER found EXCLUDE REGEX "(^|/)(__pycache__|target)/")
  set(${variable} ${found} PARENT_SCOPE)
endfunction()

# `cachetest new` copies a folder of templates whole, so each is shipped with its bridge inside.
function(ship_language language bridge_folder)
  files_in(template templates/${language})
  foreach(file IN LISTS template)
    cachetest_ship(templates/${language}/${file} templates/${language}/${file})
  endforeach()
  cachetest_ship(templates/ci.yml templates/${language}/.github/workflows/cachetest.yml)

  files_in(bridge ${language})
  foreach(file IN LISTS bridge)
    cachetest_ship(${language}/${file} bridges/${language}/${file})
    if(NOT file STREQUAL go.mod) # there the bridge is a package of the store's own module
      cachetest_ship(${language}/${file} templates/${language}/${bridge_folder}${file})
    endif()
  endforeach()
endfunction()

foreach(language c node php python ruby)
  ship_language(${language} "")
endforeach()
foreach(language go java rust)
  ship_language(${language} cachetest/)
endforeach()
cachetest_ship(${PROJECT_SOURCE_DIR}/cachetest/include/cachetest/store.h
               templates/c/include/cachetest/store.h)
