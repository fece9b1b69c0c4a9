# A project of its own, so that it needs neither cmocka nor the readers on the other processor.
cmake_minimum_required(VERSION 3.22)
project(bagwise_cross LANGUAGES C)

add_subdirectory(../.. library EXCLUDE_FROM_ALL)
add_executable(write_models write_models.c)
target_link_libraries(write_models PRIVATE bagwise_static)
