# The pytest suite, which runs against the package in the build directory.

add_library(python_user_ops MODULE tests/user_ops.cpp ${PROJECT_SOURCE_DIR}/examples/custom_op/clip.cpp)
target_compile_options(python_user_ops PRIVATE -O0)
target_link_libraries(python_user_ops PRIVATE tadpole)
set_target_properties(python_user_ops PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(tadpole_python_tests ALL)
add_dependencies(tadpole_python_tests tadpole_python tadpole_cases python_user_ops)

# One test for each file, so that they run side by side and a crash names its file.
file(GLOB test_files CONFIGURE_DEPENDS tests/test_*.py)
foreach(file IN LISTS test_files)
  cmake_path(GET file STEM name)
  string(REPLACE test_ python_ name ${name})
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest ${file})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python TIMEOUT 900 COST 50)
endforeach()
