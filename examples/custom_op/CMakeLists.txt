# A project of its own, which uses a Tadpole that is already built:
#   cmake -S . -B build -DTADPOLE_BUILD_DIR=/path/to/tadpole/build && cmake --build build && build/custom_op
cmake_minimum_required(VERSION 3.25)
project(custom_op LANGUAGES CXX)

set(TADPOLE_BUILD_DIR "" CACHE PATH "Tadpole's build folder")
if(NOT EXISTS ${TADPOLE_BUILD_DIR}/lib/libtadpole.so)
  message(FATAL_ERROR "Build Tadpole, then name its build folder with -DTADPOLE_BUILD_DIR=...")
endif()
load_cache(${TADPOLE_BUILD_DIR} READ_WITH_PREFIX built_ tadpole_SOURCE_DIR)

add_executable(custom_op clip.cpp main.cpp)
target_compile_features(custom_op PRIVATE cxx_std_20)
target_include_directories(custom_op PRIVATE ${built_tadpole_SOURCE_DIR}/include ${TADPOLE_BUILD_DIR}/include)
target_link_libraries(custom_op PRIVATE ${TADPOLE_BUILD_DIR}/lib/libtadpole.so)
