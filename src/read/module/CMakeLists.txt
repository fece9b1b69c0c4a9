include(${PROJECT_SOURCE_DIR}/cmake/module.cmake)
pkg_check_modules(formats REQUIRED IMPORTED_TARGET libarchive>=3.5 libxml-2.0 icu-i18n icu-uc)
pkg_check_modules(mail REQUIRED IMPORTED_TARGET gmime-3.0 gumbo)

bagwise_add_module(formats formats.c)
target_link_libraries(bagwise_formats_module PRIVATE PkgConfig::formats)

bagwise_add_module(mail mail.c)
target_link_libraries(bagwise_mail_module PRIVATE PkgConfig::mail)

target_sources(bagwise_read PRIVATE load.c)
target_include_directories(bagwise_read SYSTEM PRIVATE ${formats_INCLUDE_DIRS} ${mail_INCLUDE_DIRS})
add_dependencies(bagwise_read bagwise_formats_module bagwise_mail_module)
