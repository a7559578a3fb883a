# The GPU benchmark, rehearsed on the emulator with a stand-in for PyTorch.
if(TADPOLE_SANITIZE)
  add_test(NAME gpu_benchmark_rehearsal COMMAND ${CMAKE_COMMAND} -E echo "Skipped: Python cannot load a sanitized library")
  set_tests_properties(gpu_benchmark_rehearsal PROPERTIES SKIP_REGULAR_EXPRESSION Skipped)
  return()
endif()

# The C API over the emulated back end. The stand-in finds it by its soname, once the benchmark has loaded it.
add_library(tadpole_emulated SHARED ${CMAKE_CURRENT_LIST_DIR}/stand_in_runtime.cpp)
target_link_libraries(tadpole_emulated PRIVATE tadpole_objects tadpole_emulated_cuda)
target_link_options(tadpole_emulated PRIVATE LINKER:--no-undefined)

if(TADPOLE_BUILD_CLI) # the tests in Python come with the command
  tadpole_add_script_test(gpu_benchmark_rehearsal
    ${CMAKE_CURRENT_LIST_DIR}/test_benchmark.py $<TARGET_FILE:tadpole_emulated>)
endif()
