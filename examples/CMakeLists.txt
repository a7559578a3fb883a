add_executable(c_api_example c_api.c)
target_link_libraries(c_api_example PRIVATE tadpole)

if(NOT TADPOLE_BUILD_TESTS)
  return()
endif()
enable_testing()

add_test(NAME example_c_api COMMAND c_api_example)
set_tests_properties(example_c_api PROPERTIES
  PASS_REGULAR_EXPRESSION "^where: 1 0 0 4 0 6\nnonzero: \\(0, 0\\) \\(1, 0\\) \\(1, 2\\)\nerror 1: where[^\n]*\n$")

add_test(NAME example_custom_op COMMAND ${CMAKE_COMMAND}
  -DEXAMPLE=${CMAKE_CURRENT_SOURCE_DIR}/custom_op
  -DTADPOLE_BUILD_DIR=${PROJECT_BINARY_DIR}
  -DCOMPILER=${CMAKE_CXX_COMPILER}
  -DGENERATOR=${CMAKE_GENERATOR}
  -DSANITIZE=${TADPOLE_SANITIZE}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/build_outside_tree.cmake)
set_tests_properties(example_custom_op PROPERTIES
  PASS_REGULAR_EXPRESSION "\\[-1.0,  0.5,  1.0\\].*\\[ 2.5,  0.5, -2.5\\].*clip: limit must not be negative, but is -1"
  FAIL_REGULAR_EXPRESSION "CMake Error")

if(TADPOLE_BUILD_CLI)
  add_test(NAME example_demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo.sh)
  set_tests_properties(example_demo PROPERTIES ENVIRONMENT TADPOLE=$<TARGET_FILE:tadpole_cli>)
endif()
