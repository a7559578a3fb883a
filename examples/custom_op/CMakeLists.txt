# A project of its own, which uses an installed Tadpole:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=/path/to/prefix && cmake --build build && build/custom_op
cmake_minimum_required(VERSION 3.25)
project(custom_op LANGUAGES CXX)

find_package(tadpole 0.1 REQUIRED)

add_executable(custom_op clip.cpp main.cpp)
target_link_libraries(custom_op PRIVATE tadpole::tadpole)
