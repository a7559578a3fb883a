if(TADPOLE_OPERATIONS)
  add_test(NAME op_reference_is_current COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build lacks some ops")
  set_tests_properties(op_reference_is_current PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

# Neither these nor the library include the generated header, so they build however stale it is.
add_library(tadpole_generators OBJECT main.cpp op_reference.cpp typed_functions.cpp)
target_include_directories(tadpole_generators PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tadpole_generators PUBLIC tadpole)
target_compile_options(tadpole_generators PUBLIC -O0)
add_executable(tadpole_op_reference)
target_link_libraries(tadpole_op_reference PRIVATE tadpole_generators)

set(script -P ${CMAKE_CURRENT_SOURCE_DIR}/op_reference.cmake)
set(arguments -DPROGRAM=$<TARGET_FILE:tadpole_op_reference> -DBUILD_DIR=${CMAKE_BINARY_DIR}
  -DFILES=${PROJECT_SOURCE_DIR}/docs/ops.md$<SEMICOLON>${PROJECT_SOURCE_DIR}/include/tadpole/generated_ops.h)
add_test(NAME op_reference_is_current COMMAND ${CMAKE_COMMAND} ${arguments} ${script})
add_custom_target(op_reference COMMAND ${CMAKE_COMMAND} -DWRITE=ON ${arguments} ${script} VERBATIM)
add_dependencies(op_reference tadpole_op_reference)

# The generator's work on kinds of parameter that no op of the library need have.
add_library(tadpole_sample_ops OBJECT sample_ops.cpp)
target_link_libraries(tadpole_sample_ops PUBLIC tadpole)
target_compile_options(tadpole_sample_ops PRIVATE -O0)
target_compile_definitions(tadpole_sample_ops PRIVATE TADPOLE_BUILT_IN=true)
add_executable(tadpole_sample_generator)
target_link_libraries(tadpole_sample_generator PRIVATE tadpole_generators tadpole_sample_ops)
add_custom_command(OUTPUT sample_functions.h DEPENDS tadpole_sample_generator VERBATIM
  COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:tadpole_sample_generator> -DWRITE=ON
    -DFILES=${CMAKE_CURRENT_BINARY_DIR}/sample_functions.h -DOPS=echo_all ${script})
add_executable(tadpole_generator_tests generator_test.cpp sample_functions.h)
target_include_directories(tadpole_generator_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tadpole_generator_tests PRIVATE tadpole_sample_ops tadpole_test_base)
add_test(NAME generated_functions COMMAND tadpole_generator_tests)
