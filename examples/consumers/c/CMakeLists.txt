# A project of its own, which links an installed Tadpole in both ways.
cmake_minimum_required(VERSION 3.25)
project(c_consumer LANGUAGES C)

find_package(tadpole 0.1 REQUIRED)
add_executable(c_shared main.c)
target_link_libraries(c_shared PRIVATE tadpole::tadpole)

find_package(tadpole 0.1 REQUIRED COMPONENTS static)
add_executable(c_static main.c)
target_link_libraries(c_static PRIVATE tadpole::tadpole_static)
