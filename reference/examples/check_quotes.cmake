# cmake -DPAGE=<file> -P check_quotes.cmake fails unless each C block of the page is a quotation,
# spacing aside, from an example in this folder. So the manual's code is code that builds and runs.

file(GLOB examples ${CMAKE_CURRENT_LIST_DIR}/*.c)
foreach(example ${examples})
  file(READ ${example} text)
  string(APPEND code "${text}")
endforeach()
string(REGEX REPLACE "[ \r\n]" "" code "${code}")

file(READ ${PAGE} rest)
set(block "```c\r?\n([^`]*)```(.*)")
if(NOT rest MATCHES "${block}")
  message(FATAL_ERROR "${PAGE} has no C block")
endif()
while(rest MATCHES "${block}")
  set(quote "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
  string(REGEX REPLACE "[ \r\n]" "" squeezed "${quote}")
  string(FIND "${code}" "${squeezed}" at)
  if(at EQUAL -1)
    message(FATAL_ERROR "${PAGE} has code that is in no example:\n${quote}")
  endif()
endwhile()
