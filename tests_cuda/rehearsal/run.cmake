# The GPU bundle's `run`, over the emulator.
if(TADPOLE_SANITIZE OR NOT TADPOLE_TEST_PYTHON)
  add_test(NAME rehearsal_of_run COMMAND ${CMAKE_COMMAND} -E echo "Skipped: needs python3 with NumPy, and no sanitizer")
  set_tests_properties(rehearsal_of_run PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
else()
  add_test(NAME rehearsal_of_run COMMAND ${TADPOLE_TEST_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/test_run.py)
  set_tests_properties(rehearsal_of_run PROPERTIES ENVIRONMENT
    "TADPOLE_EMULATED_TESTS=$<TARGET_FILE:tadpole_emulated_tests>;TADPOLE_EMULATED=$<TARGET_FILE:tadpole_emulated>")
endif()
