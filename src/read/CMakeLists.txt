pkg_check_modules(readers REQUIRED IMPORTED_TARGET
                  glib-2.0>=2.68 gmime-3.0 icu-uc json-c libarchive libxml-2.0 zlib)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(bagwise_read STATIC ${sources})
target_include_directories(bagwise_read PUBLIC .)
target_link_libraries(bagwise_read PRIVATE PkgConfig::readers Threads::Threads)
target_link_options(bagwise_read INTERFACE LINKER:--as-needed)
