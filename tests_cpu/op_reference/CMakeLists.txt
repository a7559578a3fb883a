if(TADPOLE_OPERATIONS)
  add_test(NAME op_reference_is_current COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build lacks some ops")
  set_tests_properties(op_reference_is_current PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

add_executable(tadpole_op_reference op_reference.cpp)
target_include_directories(tadpole_op_reference PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tadpole_op_reference PRIVATE tadpole)
target_compile_options(tadpole_op_reference PRIVATE -O0)

set(arguments
  -DPROGRAM=$<TARGET_FILE:tadpole_op_reference> -DPAGE=${PROJECT_SOURCE_DIR}/docs/ops.md
  -DBUILD_DIR=${CMAKE_BINARY_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/op_reference.cmake)
add_test(NAME op_reference_is_current COMMAND ${CMAKE_COMMAND} ${arguments})
add_custom_target(op_reference COMMAND ${CMAKE_COMMAND} -DWRITE=ON ${arguments} VERBATIM)
add_dependencies(op_reference tadpole_op_reference)
