# Builds the two consumers with a Tadpole of their own, which has only `where` for float32:
#   cmake -S . -B build -DTADPOLE_URL=file:///path/to/tadpole && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(consumers LANGUAGES C CXX)

set(TADPOLE_OPERATIONS where)
set(TADPOLE_DATATYPES float32)
include(FetchContent)
FetchContent_Declare(tadpole GIT_REPOSITORY ${TADPOLE_URL} GIT_TAG main OVERRIDE_FIND_PACKAGE)
FetchContent_MakeAvailable(tadpole)

add_subdirectory(c)
add_subdirectory(cpp)
