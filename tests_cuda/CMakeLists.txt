# The tests in this directory are built twice: over the emulator, always, and over CUDA, for a real GPU.
find_package(GTest REQUIRED)
include(GoogleTest)

set(joined_sources
  c_graph_test.cpp conformance_test.cpp deferred_test.cpp device_test.cpp gpu.cpp graph_execution_test.cpp
  reduce_test.cpp sampling_test.cpp search_test.cpp suites.cpp wide_operand_test.cpp)

if(TADPOLE_CUDA)
  tadpole_add_tests(tadpole_cuda_tests *.cpp)
  tadpole_compile_as_one(tadpole_cuda_tests ${joined_sources})
  target_link_libraries(tadpole_cuda_tests PRIVATE tadpole tadpole_conformance tadpole_random_graphs CUDA::cudart_static)
  set_target_properties(tadpole_cuda_tests PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
endif()

if(TADPOLE_SANITIZE MATCHES "thread")
  message(STATUS "Leaving out the emulated CUDA tests: ThreadSanitizer cannot follow the emulator's fibers")
  return()
endif()
add_subdirectory(emulator)
tadpole_add_tests(tadpole_emulated_tests *.cpp emulated/*.cpp rehearsal/planted_faults.cpp)
tadpole_compile_as_one(tadpole_emulated_tests ${joined_sources} rehearsal/planted_faults.cpp)
file(GLOB emulator_tests emulated/*.cpp)
tadpole_compile_as_one(tadpole_emulated_tests ${emulator_tests})
target_link_libraries(tadpole_emulated_tests PRIVATE tadpole_objects tadpole_emulated_cuda tadpole_conformance tadpole_random_graphs)
target_compile_definitions(tadpole_emulated_tests PRIVATE TADPOLE_EMULATED TADPOLE_SANITIZE="${TADPOLE_SANITIZE}")
include(rehearsal/Tests.cmake)
