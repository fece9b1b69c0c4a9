# Writes OUTPUT, a C file that holds page.html with each {{name.css}} and {{name.js}} filled in.
set(folder ${CMAKE_CURRENT_LIST_DIR}/page)
file(READ ${folder}/page.html page)
string(REGEX MATCHALL "{{[a-z]+\\.(css|js)}}" markers "${page}")
foreach(marker IN LISTS markers)
  string(REGEX REPLACE "[{}]" "" name ${marker})
  file(READ ${folder}/${name} content)
  string(REPLACE ${marker} "${content}" page "${page}")
endforeach()
string(HEX "${page}" bytes)
string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
file(WRITE ${OUTPUT}
     "#include \"report/page.h\"\n\nconst unsigned char page_template[] = {\n${bytes}0};\n")
