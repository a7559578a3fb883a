# A project of its own, which links an installed Tadpole in both ways.
cmake_minimum_required(VERSION 3.25)
project(cpp_consumer LANGUAGES CXX)

find_package(tadpole 0.1 REQUIRED)
add_executable(cpp_shared main.cpp)
target_link_libraries(cpp_shared PRIVATE tadpole::tadpole)

find_package(tadpole 0.1 REQUIRED COMPONENTS static)
add_executable(cpp_static main.cpp)
target_link_libraries(cpp_static PRIVATE tadpole::tadpole_static)
