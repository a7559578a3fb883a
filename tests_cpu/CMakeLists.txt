find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(conformance)
set_source_files_properties(graphs/graph_format_test.cpp PROPERTIES
  COMPILE_DEFINITIONS TADPOLE_GRAPH_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/graph_samples")

# scripts/check_portability.sh sets this, to compile little besides the library.
if(TADPOLE_CONFORMANCE_ONLY)
  add_executable(tadpole_conformance_tests conformance_test.cpp graphs/graph_format_test.cpp)
  target_compile_options(tadpole_conformance_tests PRIVATE -O0)
  target_include_directories(tadpole_conformance_tests PRIVATE support)
  target_link_libraries(tadpole_conformance_tests PRIVATE
    tadpole_objects tadpole_no_cuda tadpole_conformance GTest::gmock GTest::gtest_main)
  return()
endif()

add_subdirectory(fuzz)
add_subdirectory(op_reference)
add_subdirectory(random_graphs)

# Conformance cases in a file, for the tests of Java and Python.
add_executable(tadpole_write_cases EXCLUDE_FROM_ALL support/write_cases.cpp)
target_link_libraries(tadpole_write_cases PRIVATE tadpole_conformance tadpole)
add_custom_command(OUTPUT cases.bin COMMAND tadpole_write_cases cases.bin DEPENDS tadpole_write_cases)
add_custom_target(tadpole_cases DEPENDS cases.bin)

add_test(NAME exports_are_the_public_apis COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:tadpole>
  -DHEADERS=${PROJECT_SOURCE_DIR}/include/tadpole -P ${CMAKE_CURRENT_SOURCE_DIR}/exports/check_exports.cmake)

# Every test program shares this one's precompiled header.
add_library(tadpole_test_base OBJECT sanitizer_options.cpp)
target_link_libraries(tadpole_test_base PUBLIC GTest::gmock GTest::gtest_main)
target_include_directories(tadpole_test_base PUBLIC support)
target_compile_options(tadpole_test_base PUBLIC -O0) # optimising GoogleTest's macros takes longer than running them
tadpole_precompile(tadpole_test_base gmock/gmock.h)
if(TADPOLE_SANITIZE)
  # Each test is a process, and relocating the sanitizers' tables would slow its start.
  target_link_options(tadpole_test_base INTERFACE -no-pie)
  target_compile_definitions(tadpole_test_base PUBLIC TADPOLE_SANITIZED)
endif()

function(tadpole_add_tests target)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/sanitizer_options\\.cpp$")
  add_executable(${target} ${sources})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE tadpole_test_base)
  get_target_property(precompiled tadpole_test_base PRECOMPILE_HEADERS)
  if(precompiled)
    target_precompile_headers(${target} REUSE_FROM tadpole_test_base)
    list(FILTER sources INCLUDE REGEX "\\.c$")
    set_source_files_properties(${sources} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
  endif()
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

find_package(ZLIB REQUIRED)
tadpole_add_tests(tadpole_tests *.cpp *.c graphs/*.cpp malformed/*.cpp ops/*.cpp)
target_link_libraries(tadpole_tests PRIVATE
  tadpole_objects tadpole_no_cuda tadpole_conformance tadpole_fuzz_targets tadpole_random_graphs ZLIB::ZLIB)
tadpole_compile_as_one(tadpole_tests
  array_test.cpp block_cache_test.cpp cpp_api_test.cpp custom_op_test.cpp no_cuda_test.cpp)
tadpole_compile_as_one(tadpole_tests
  concurrency_test.cpp conformance_test.cpp huge_test.cpp known_pitfalls_test.cpp matmul_host_test.cpp oracle_test.cpp
  malformed/malformed_call.cpp malformed/malformed_calls_test.cpp)
tadpole_compile_as_one(tadpole_tests
  fuzz_replay_test.cpp graphs/graph_execution_test.cpp graphs/graph_fusion_test.cpp
  graphs/graph_json_test.cpp graphs/graph_lengths_test.cpp graphs/graph_plan_test.cpp)
file(GLOB op_tests ops/*.cpp)
tadpole_compile_as_one(tadpole_tests ${op_tests})
tadpole_compile_as_one(tadpole_tests c_api_test.cpp c_exchange_test.cpp c_graph_test.cpp c_io_test.cpp)
tadpole_compile_as_one(tadpole_tests
  additions_test.cpp cpu_quota_test.cpp declaration_test.cpp registry_test.cpp released_signatures_test.cpp)
tadpole_compile_as_one(tadpole_tests large_blocks_test.cpp streaming_test.cpp)

# A program of its own, because it replaces malloc.
tadpole_add_tests(tadpole_heap_tests heap/*.cpp)
target_link_libraries(tadpole_heap_tests PRIVATE tadpole_conformance tadpole_random_graphs tadpole ${CMAKE_DL_LIBS})
target_include_directories(tadpole_heap_tests PRIVATE ${PROJECT_SOURCE_DIR})
tadpole_compile_as_one(tadpole_heap_tests
  heap/graph_heap_test.cpp heap/heap_test.cpp heap/matmul_heap_test.cpp heap/out_of_memory_test.cpp)

if(TADPOLE_SANITIZE STREQUAL "thread")
  # All that scripts/check_threads.sh builds.
  add_executable(tadpole_thread_tests concurrency_test.cpp)
  target_include_directories(tadpole_thread_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(tadpole_thread_tests PRIVATE TADPOLE_THREAD_SANITIZER)
  target_link_libraries(tadpole_thread_tests PRIVATE
    tadpole_test_base tadpole_objects tadpole_no_cuda tadpole_conformance tadpole_random_graphs)
  target_compile_options(tadpole_conformance PRIVATE -fno-sanitize=thread)
  target_compile_options(tadpole_conformance_cases PRIVATE -fno-sanitize=thread)
endif()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cli/CMakeLists.txt AND TADPOLE_BUILD_CLI)
  add_subdirectory(cli)
endif()
