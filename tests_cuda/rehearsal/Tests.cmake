# The GPU benchmark and the GPU bundle's `run`, rehearsed on the emulator with a stand-in for PyTorch.
if(NOT TADPOLE_BUILD_CLI) # the tests in Python come with the command
  return()
endif()

set(emulated_library_dir ${CMAKE_CURRENT_BINARY_DIR}/rehearsal)
if(TADPOLE_PYTHON)
  # The C API over the emulated back end. It has the library's soname, so the package takes it once it is loaded.
  add_library(tadpole_emulated SHARED ${CMAKE_CURRENT_LIST_DIR}/stand_in_runtime.cpp)
  target_link_libraries(tadpole_emulated PRIVATE tadpole_objects tadpole_emulated_cuda)
  target_link_options(tadpole_emulated PRIVATE LINKER:--no-undefined)
  set_target_properties(tadpole_emulated PROPERTIES
    OUTPUT_NAME tadpole SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${emulated_library_dir})
endif()

tadpole_add_package_test(gpu_benchmark_rehearsal ${CMAKE_CURRENT_LIST_DIR}/test_benchmark.py ${emulated_library_dir})
tadpole_add_package_test(rehearsal_of_run ${CMAKE_CURRENT_LIST_DIR}/test_run.py
  $<TARGET_FILE:tadpole_emulated_tests> ${emulated_library_dir} ${PROJECT_BINARY_DIR}/python)
