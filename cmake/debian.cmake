# CPack runs this on the staged files, to fit them to Debian.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

configure_file(${CMAKE_CURRENT_LIST_DIR}/../LICENSE ${share}/doc/bagwise/copyright COPYONLY
               NO_SOURCE_PERMISSIONS)

# Debian's zsh looks for site-functions under /usr/local alone.
if(EXISTS ${share}/zsh/site-functions)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
