pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

add_subdirectory(library)
if(BAGWISE_COMMAND)
  add_subdirectory(read)
  add_subdirectory(server)
endif()
