# Broken stores that need a server. Each is a reference store with one fault put in, either in its
# driver or, through the linker, in one call to its client library.

function(broken_server_store name kind)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" WRAP "")
  string(REPLACE - _ id ${name})
  cachetest_plugin(broken_${id} broken-on-servers/${name} ${id}.c)
  target_include_directories(broken_${id} SYSTEM PRIVATE ${${kind}_client_INCLUDE_DIRS})
  target_link_libraries(broken_${id} PRIVATE cachetest::${kind} PkgConfig::GLIB)
  if(arg_WRAP)
    target_link_options(broken_${id} PRIVATE LINKER:--wrap=${arg_WRAP})
  endif()
endfunction()

broken_server_store(select-then-insert postgres)
broken_server_store(text-column mysql WRAP mysql_stmt_prepare)
broken_server_store(expiry-first mysql WRAP mysql_stmt_prepare)
broken_server_store(found-rows mysql WRAP mysql_real_connect)
broken_server_store(get-then-del redis)
