cmake_minimum_required(VERSION 3.25)
project(tadpole VERSION 0.1.0 DESCRIPTION "Fast, exact tensor selection ops" LANGUAGES C CXX)

option(TADPOLE_BUILD_CLI "Build the tadpole command" ${PROJECT_IS_TOP_LEVEL})
option(TADPOLE_BUILD_EXAMPLES "Build the examples and the C++ benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TADPOLE_BUILD_TESTS "Build the tests" OFF)
option(TADPOLE_CUDA "Build the CUDA back end" OFF)
option(TADPOLE_INSTALL "Give install rules, and build the static library for them" ${PROJECT_IS_TOP_LEVEL})
option(TADPOLE_JAVA "Build the JAR" OFF)
option(TADPOLE_PYTHON "Build the Python package" OFF)
option(TADPOLE_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" ${PROJECT_IS_TOP_LEVEL})
set(TADPOLE_OPERATIONS "" CACHE STRING "Ops to build; empty for all")
set(TADPOLE_DATATYPES "" CACHE STRING "Types to build besides bool and int64; empty for all")
set(TADPOLE_SANITIZE "" CACHE STRING "Sanitizers, as -fsanitize takes them")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  string(PREPEND CMAKE_CXX_FLAGS "${CMAKE_CXX_FLAGS_RELEASE} ") # unoptimised kernels are of no use to anyone
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${TADPOLE_WARNINGS_AS_ERRORS})
set(host_compiler $<COMPILE_LANGUAGE:C,CXX>)
add_compile_options("$<${host_compiler}:-Wall;-Wextra;-Wpedantic;-Wshadow;-Werror=switch>")
# Clang warns of each loop that it cannot vectorise after a hint, which is no fault.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-pass-failed>)
if(TADPOLE_SANITIZE)
  add_compile_options(
    "$<${host_compiler}:-fsanitize=${TADPOLE_SANITIZE};-fno-sanitize-recover=all;-fno-omit-frame-pointer>")
  add_link_options(-fsanitize=${TADPOLE_SANITIZE})
endif()

find_package(dlpack REQUIRED)
find_package(hwy 1.0.3 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(TBB REQUIRED)
find_package(Threads REQUIRED)

include(cmake/Compiling.cmake)
include(cmake/Selection.cmake)
tadpole_write_config(${PROJECT_BINARY_DIR}/include/tadpole/config.h)

function(tadpole_give_headers target)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} INTERFACE dlpack::dlpack)
endfunction()

add_library(tadpole_headers INTERFACE)
tadpole_give_headers(tadpole_headers)

# The tests link these objects directly, to reach what the shared library hides. They are the same for every
# chip, and need one back end beside them (see cuda/helpers.h).
file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS
  array/*.cpp runtime/*.cpp helpers/*.cpp blas/*.cpp ops/*.cpp io/*.cpp graph/*.cpp bindings/c/*.cpp)
add_library(tadpole_objects OBJECT ${library_sources})
tadpole_compile_as_library(tadpole_objects)
tadpole_precompile(tadpole_objects)
tadpole_compile_folders_as_one(tadpole_objects)
target_link_libraries(tadpole_objects
  PUBLIC hwy::hwy TBB::tbb Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(tadpole_objects PRIVATE TADPOLE_BUILT_IN=true)
include(cmake/GraphSchema.cmake)
if(TADPOLE_OPERATIONS OR TADPOLE_DATATYPES)
  tadpole_shrink_cold_code(${library_sources})
  set(zip_libraries "")
  target_compile_definitions(tadpole_objects PRIVATE TADPOLE_WITHOUT_ZIP)
else()
  list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
  find_package(Minizip MODULE REQUIRED)
  find_package(ZLIB 1.2.9 REQUIRED)
  set(zip_libraries Minizip::Minizip ZLIB::ZLIB)
  target_link_libraries(tadpole_objects PRIVATE ${zip_libraries})
endif()
# This lets the square roots of cosine vectorise.
set_property(SOURCE blas/search/metric_scorer.cpp APPEND PROPERTY COMPILE_OPTIONS -fno-math-errno)
set_property(SOURCE blas/search/metric_scorer.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
if(TADPOLE_SANITIZE MATCHES "thread")
  # The sanitizer cannot see into oneTBB's library, so it must not see the half of each hand-over that is inline.
  set_source_files_properties(runtime/worker_pool.cpp PROPERTIES
    COMPILE_OPTIONS -fno-sanitize=thread SKIP_PRECOMPILE_HEADERS ON)
endif()

add_library(tadpole_no_cuda OBJECT cuda/absent/backend.cpp)
tadpole_compile_as_library(tadpole_no_cuda)
set(back_end tadpole_no_cuda)
if(TADPOLE_CUDA)
  include(cmake/Cuda.cmake)
  set(back_end tadpole_cuda)
endif()

add_library(tadpole SHARED)
add_library(tadpole::tadpole ALIAS tadpole)
tadpole_give_headers(tadpole)
target_link_libraries(tadpole PRIVATE tadpole_objects ${back_end})
set_target_properties(tadpole PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_link_options(tadpole PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map
  LINKER:--gc-sections
  LINKER:-Bsymbolic-functions
  LINKER:-z,nodelete) # worker threads may outlive a dlclose
if(NOT TADPOLE_SANITIZE)
  target_link_options(tadpole PRIVATE LINKER:--no-undefined)
endif()
include(cmake/StaticLibrary.cmake)

if(TADPOLE_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(TADPOLE_BUILD_EXAMPLES)
  add_subdirectory(examples)
  add_subdirectory(bench)
endif()
if(TADPOLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests_cpu)
  if(NOT TADPOLE_CONFORMANCE_ONLY)
    add_subdirectory(tests_cuda)
  endif()
endif()
if(TADPOLE_JAVA)
  add_subdirectory(bindings/java)
endif()
if(TADPOLE_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(TADPOLE_INSTALL)
  include(cmake/Install.cmake)
  if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Packages.cmake)
  endif()
endif()
