function(tadpole_has_numpy result candidate)
  execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(TADPOLE_TEST_PYTHON python3 HINTS /usr/bin VALIDATOR tadpole_has_numpy)

add_executable(tadpole_with_probe probe_op.cpp)
target_link_libraries(tadpole_with_probe PRIVATE tadpole_cli_objects)

function(tadpole_add_script_test name script)
  if(TADPOLE_TEST_PYTHON)
    add_test(NAME ${name} COMMAND ${TADPOLE_TEST_PYTHON} -B ${script} ${ARGN})
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT "TADPOLE=$<TARGET_FILE:tadpole_cli>;TADPOLE_WITH_PROBE=$<TARGET_FILE:tadpole_with_probe>")
  else()
    message(WARNING "The test ${name} will be skipped: it needs python3 with NumPy")
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: no python3 with NumPy")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  endif()
endfunction()

tadpole_add_script_test(cli ${CMAKE_CURRENT_SOURCE_DIR}/test_cli.py)
tadpole_add_script_test(cli_graphs ${CMAKE_CURRENT_SOURCE_DIR}/test_graphs.py)
tadpole_add_script_test(example_graphs ${PROJECT_SOURCE_DIR}/examples/graphs/run.py)

if(NOT TADPOLE_SANITIZE) # Python cannot load a sanitized library
  foreach(peer numpy torch)
    tadpole_add_script_test(beside_${peer} ${CMAKE_CURRENT_SOURCE_DIR}/../test_python_host.py $<TARGET_FILE:tadpole> ${peer})
    set_tests_properties(beside_${peer} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  endforeach()
endif()
