pkg_check_modules(readers REQUIRED IMPORTED_TARGET glib-2.0>=2.68 json-c zlib)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/read/module/")
add_library(bagwise_read STATIC ${sources})
target_include_directories(bagwise_read PUBLIC . .. ../../include)
target_link_libraries(bagwise_read PRIVATE PkgConfig::readers Threads::Threads ${CMAKE_DL_LIBS})
add_subdirectory(module)

# libraries.c loads these when a file needs them, so they give headers and a name but are not
# linked. Packaging finds their files in the target's LOADED_LIBRARIES.
function(load_on_use name module library)
  pkg_check_modules(${name} REQUIRED ${module})
  find_library(${name}_FILE ${library} HINTS ${${name}_LIBRARY_DIRS} REQUIRED)
  file(REAL_PATH ${${name}_FILE} file)
  string(REGEX MATCH "[^/]+\\.so\\.[0-9]+" soname ${file})
  if(NOT soname)
    message(FATAL_ERROR "${module} is needed as a shared library, but ${file} was found")
  endif()
  target_include_directories(bagwise_read SYSTEM PRIVATE ${${name}_INCLUDE_DIRS})
  set_property(SOURCE libraries.c APPEND PROPERTY COMPILE_DEFINITIONS ${name}_SONAME="${soname}")
  set_property(TARGET bagwise_read APPEND PROPERTY LOADED_LIBRARIES ${file})
endfunction()

load_on_use(GMIME gmime-3.0 gmime-3.0)
load_on_use(ICU icu-uc icuuc)
load_on_use(LIBARCHIVE libarchive archive)
load_on_use(LIBXML libxml-2.0 xml2)
