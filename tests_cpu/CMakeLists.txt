find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(conformance)
add_subdirectory(fuzz)
add_subdirectory(op_reference)
add_subdirectory(random_graphs)

function(tadpole_add_tests target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${target} ${sources})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE GTest::gmock GTest::gtest_main)
  # Optimising GoogleTest's macros would take longer than running them.
  target_compile_options(${target} PRIVATE -O0)
  tadpole_precompile(${target} gmock/gmock.h)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

tadpole_add_tests(tadpole_tests *.cpp *.c)
target_link_libraries(tadpole_tests PRIVATE
  tadpole_objects tadpole_no_cuda tadpole_conformance tadpole_fuzz_targets tadpole_random_graphs)
set_source_files_properties(graph_format_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TADPOLE_GRAPH_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/graph_samples")

# A program of its own, because it replaces malloc.
tadpole_add_tests(tadpole_heap_tests heap/*.cpp)
target_link_libraries(tadpole_heap_tests PRIVATE tadpole_random_graphs tadpole)
if(TADPOLE_SANITIZE)
  target_compile_definitions(tadpole_heap_tests PRIVATE TADPOLE_SANITIZED)
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cli/CMakeLists.txt AND TADPOLE_BUILD_CLI)
  add_subdirectory(cli)
endif()
