# The tests in this directory are built twice: over the emulator, always, and over CUDA, for a real GPU.
find_package(GTest REQUIRED)
include(GoogleTest)

if(TADPOLE_CUDA)
  find_package(CUDAToolkit REQUIRED)
  tadpole_add_tests(tadpole_cuda_tests *.cpp)
  target_link_libraries(tadpole_cuda_tests PRIVATE tadpole tadpole_conformance tadpole_random_graphs CUDA::cudart_static)
  set_target_properties(tadpole_cuda_tests PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
endif()

if(TADPOLE_SANITIZE MATCHES "thread")
  message(STATUS "Leaving out the emulated CUDA tests: ThreadSanitizer cannot follow the emulator's fibers")
  return()
endif()
add_subdirectory(emulator)
tadpole_add_tests(tadpole_emulated_tests *.cpp emulated/*.cpp ../tests_cpu/sanitizer_options.cpp)
target_link_libraries(tadpole_emulated_tests PRIVATE tadpole_objects tadpole_emulated_cuda tadpole_conformance tadpole_random_graphs)
target_compile_definitions(tadpole_emulated_tests PRIVATE TADPOLE_EMULATED TADPOLE_SANITIZE="${TADPOLE_SANITIZE}")
