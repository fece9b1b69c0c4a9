# libbagwise. docs/architecture.md gives the order of its folders.
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(STEMMER_LIBRARY stemmer REQUIRED)

set(folders os base text model methods score decide train evaluate topics report)
list(TRANSFORM folders APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
# Only the command, which is not built for Windows, loads modules and runs programs.
if(WIN32)
  list(FILTER sources EXCLUDE REGEX "/(os/(process|program)|base/(helper|module))\\.c$")
  set(system_libraries bcrypt)
else()
  set(system_libraries Threads::Threads m ${CMAKE_DL_LIBS})
endif()
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  list(FILTER sources EXCLUDE REGEX "scan_neon")
  set_source_files_properties(text/scan_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mbmi;-mpopcnt")
  set_source_files_properties(text/scan_avx512.c
                              PROPERTIES COMPILE_OPTIONS "-mavx512bw;-mavx512vbmi2;-mbmi;-mpopcnt")
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  list(FILTER sources EXCLUDE REGEX "scan_avx")
else()
  list(FILTER sources EXCLUDE REGEX "scan_avx|scan_neon")
endif()

add_library(bagwise_objects OBJECT ${sources})
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
bagwise_embed_page(bagwise_objects report/page/page.html bw_report_template)
bagwise_embed_page(bagwise_objects report/page/shares.html bw_shares_template)
target_include_directories(bagwise_objects PRIVATE . ../include)
target_include_directories(bagwise_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(bagwise_objects PRIVATE BAGWISE_BUILDING)
target_link_libraries(bagwise_objects PRIVATE PkgConfig::utf8proc)

add_library(bagwise_static STATIC $<TARGET_OBJECTS:bagwise_objects>)
add_library(bagwise_shared SHARED $<TARGET_OBJECTS:bagwise_objects>)
foreach(library bagwise_static bagwise_shared)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME bagwise
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE PkgConfig::utf8proc ${STEMMER_LIBRARY} ${system_libraries})
endforeach()
# Until 1.0, a minor release may change the public structs.
set_target_properties(bagwise_shared PROPERTIES
                      VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
