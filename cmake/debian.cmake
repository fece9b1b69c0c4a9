# CPack runs this on the staged files, to fit them to Debian.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

configure_file(${CMAKE_CURRENT_LIST_DIR}/../LICENSE ${share}/doc/bagwise/copyright COPYONLY
               NO_SOURCE_PERMISSIONS)

# Debian's zsh looks for site-functions under /usr/local alone.
if(EXISTS ${share}/zsh/site-functions)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()

# dpkg-shlibdeps sees only what is linked, not the libraries that the readers load on first use.
set(packages)
foreach(library IN LISTS CPACK_LOADED_LIBRARIES)
  execute_process(COMMAND dpkg-query --search ${library} OUTPUT_VARIABLE owner
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:]+" package "${owner}")
  list(APPEND packages ${package})
endforeach()
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
