add_executable(c_api_example c_api.c)
target_link_libraries(c_api_example PRIVATE tadpole)

if(NOT TADPOLE_BUILD_TESTS)
  return()
endif()
enable_testing()

add_test(NAME example_c_api COMMAND c_api_example)
set_tests_properties(example_c_api PROPERTIES
  PASS_REGULAR_EXPRESSION "^where: 1 0 0 4 0 6\nnonzero: \\(0, 0\\) \\(1, 0\\) \\(1, 2\\)\nerror 1: where[^\n]*\n$")

if(TADPOLE_BUILD_CLI)
  add_test(NAME example_demo COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo.sh)
  set_tests_properties(example_demo PROPERTIES ENVIRONMENT TADPOLE=$<TARGET_FILE:tadpole_cli>)
endif()
