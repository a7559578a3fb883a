# A project of its own, which uses an installed Tadpole:
#   cmake -S . -B build -DCMAKE_PREFIX_PATH=/path/to/prefix && cmake --build build && build/custom_op
#   tadpole run clip '[-7,0.5,3]' --load-ops build/libclip.so
cmake_minimum_required(VERSION 3.25)
project(custom_op LANGUAGES CXX)

find_package(tadpole 0.1 REQUIRED)

add_executable(custom_op clip.cpp main.cpp)
target_link_libraries(custom_op PRIVATE tadpole::tadpole)

# The same op, for programs that load it as they run.
add_library(clip MODULE clip.cpp)
target_link_libraries(clip PRIVATE tadpole::tadpole)
