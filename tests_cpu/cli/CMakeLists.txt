function(tadpole_has_numpy result candidate)
  execute_process(COMMAND ${candidate} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(NOT status EQUAL 0)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(TADPOLE_TEST_PYTHON python3 HINTS /usr/bin VALIDATOR tadpole_has_numpy)

# Libraries for --load-ops, all in one folder. `twin` takes the name of an op in `probe`.
function(tadpole_add_op_library name)
  add_library(tadpole_ops_${name} MODULE ${ARGN})
  set_target_properties(tadpole_ops_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  target_compile_options(tadpole_ops_${name} PRIVATE -O0)
  target_link_libraries(tadpole_ops_${name} PRIVATE tadpole)
endfunction()
tadpole_add_op_library(probe probe_op.cpp given_op.cpp)
tadpole_add_op_library(twin probe_op.cpp)
tadpole_add_op_library(faulty faulty_op.cpp)
tadpole_add_op_library(no_ops no_ops.c)

function(tadpole_add_script_test name script)
  if(TADPOLE_TEST_PYTHON)
    add_test(NAME ${name} COMMAND ${TADPOLE_TEST_PYTHON} -B ${script} ${ARGN})
    set_tests_properties(${name} PROPERTIES
      ENVIRONMENT "TADPOLE=$<TARGET_FILE:tadpole_cli>;TADPOLE_OP_LIBRARIES=${CMAKE_CURRENT_BINARY_DIR}")
  else()
    message(WARNING "The test ${name} will be skipped: it needs python3 with NumPy")
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: no python3 with NumPy")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  endif()
endfunction()

tadpole_add_script_test(cli ${CMAKE_CURRENT_SOURCE_DIR}/test_cli.py)
tadpole_add_script_test(cli_archives ${CMAKE_CURRENT_SOURCE_DIR}/test_archives.py)
tadpole_add_script_test(cli_text ${CMAKE_CURRENT_SOURCE_DIR}/test_text.py)
tadpole_add_script_test(cli_graphs ${CMAKE_CURRENT_SOURCE_DIR}/test_graphs.py)
tadpole_add_script_test(cli_own_ops ${CMAKE_CURRENT_SOURCE_DIR}/test_own_ops.py)

# A script that imports the Python package and the benchmark's extension from the build directory.
function(tadpole_add_package_test name script)
  if(TADPOLE_PYTHON AND TADPOLE_BUILD_EXAMPLES)
    find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -B ${script} ${ARGN})
  else()
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: needs the Python package and the examples")
  endif()
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python SKIP_REGULAR_EXPRESSION "(^|\n)Skipped: ")
endfunction()

tadpole_add_package_test(example_graphs ${PROJECT_SOURCE_DIR}/examples/graphs/run.py)
foreach(peer numpy torch)
  tadpole_add_package_test(beside_${peer} ${CMAKE_CURRENT_SOURCE_DIR}/../test_python_host.py ${peer})
endforeach()
