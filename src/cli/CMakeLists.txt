include(GNUInstallDirs)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_executable(bagwise_cli ${sources})
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
bagwise_embed_page(bagwise_cli ../report/page/page.html page_template)
set_target_properties(bagwise_cli PROPERTIES OUTPUT_NAME bagwise
                                             RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(bagwise_cli PRIVATE . ..)
target_link_libraries(bagwise_cli PRIVATE bagwise_static bagwise_read PkgConfig::utf8proc
                                          Threads::Threads m)

install(TARGETS bagwise_cli)
install(FILES ${PROJECT_SOURCE_DIR}/completions/bagwise.bash
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME bagwise)
install(FILES ${PROJECT_SOURCE_DIR}/completions/_bagwise
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)

find_program(SCDOC scdoc)
if(SCDOC)
  set(manual ${PROJECT_SOURCE_DIR}/docs/bagwise.1.scd)
  add_custom_command(OUTPUT bagwise.1 COMMAND ${SCDOC} < ${manual} > bagwise.1 DEPENDS ${manual})
  add_custom_target(bagwise_manual ALL DEPENDS bagwise.1)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/bagwise.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
else()
  message(STATUS "scdoc is not installed, so the man page is not built")
endif()
