# Copies the project in EXAMPLE to a temporary folder, builds it against TADPOLE_BUILD_DIR and runs it.
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(COPY ${EXAMPLE}/ DESTINATION ${folder})
cmake_path(GET EXAMPLE FILENAME program)
if(SANITIZE)
  set(flags -fsanitize=${SANITIZE})
endif()

execute_process(
  COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${folder} ${folder}/build --build-generator ${GENERATOR}
    --build-options -DTADPOLE_BUILD_DIR=${TADPOLE_BUILD_DIR} -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${flags}
    --test-command ${program}
  RESULT_VARIABLE status)
file(REMOVE_RECURSE ${folder})
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${program} failed: ${status}")
endif()
