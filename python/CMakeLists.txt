find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)

Python_add_library(bagwise_python MODULE core.c)
set_target_properties(bagwise_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so)
target_compile_definitions(bagwise_python PRIVATE Py_LIMITED_API=0x030A0000)
target_link_libraries(bagwise_python PRIVATE bagwise_static)
# Keeps this copy of the library apart from any other in the process.
target_link_options(bagwise_python PRIVATE LINKER:--exclude-libs,ALL)

install(TARGETS bagwise_python LIBRARY DESTINATION bagwise COMPONENT python)
