# A project of its own, so that it needs neither cmocka nor the readers on the other system.
cmake_minimum_required(VERSION 3.22)
project(bagwise_cross LANGUAGES C)

add_subdirectory(../.. library)
foreach(program write_models take_turns)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE bagwise_static)
endforeach()
