# Installs the libraries and the files that find them, and describes the Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The static library's users link its dependencies by name, since this build's targets for them are
# not installed.
set(dependencies utf8proc stemmer m pthread ${CMAKE_DL_LIBS})
get_target_property(in_build bagwise_static INTERFACE_LINK_LIBRARIES)
set_target_properties(bagwise_static PROPERTIES
  EXPORT_NAME static
  INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:${in_build}>;$<INSTALL_INTERFACE:${dependencies}>")
set_target_properties(bagwise_shared PROPERTIES EXPORT_NAME bagwise)

install(TARGETS bagwise_shared bagwise_static EXPORT bagwise
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/include/bagwise.h TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bagwise)
install(EXPORT bagwise NAMESPACE bagwise:: FILE bagwiseConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(bagwiseConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/bagwiseConfigVersion.cmake DESTINATION ${package_folder})

# Paths are relative to the .pc file, so that they hold under `cmake --install --prefix`.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN dependencies " -l" private_libraries)
configure_file(${CMAKE_CURRENT_LIST_DIR}/bagwise.pc.in bagwise.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/bagwise.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The bagwise maintainers" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "Learns from labelled text, and gives labels, confidence and reasons.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION text)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libutf8proc-dev, libstemmer-dev") # to link statically
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
if(BAGWISE_COMMAND)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "poppler-utils, tesseract-ocr") # to read PDFs and images
  string(APPEND CPACK_DEBIAN_PACKAGE_SUGGESTS # to read old office files
         ", libreoffice-calc, libreoffice-impress, libreoffice-writer")
endif()
include(CPack)
