# The benchmark's own extension. It lies beside the package in the build directory, and is never installed.
nanobind_add_module(tadpole_bench_native NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS module.cpp yardsticks.cpp)
target_link_libraries(tadpole_bench_native PRIVATE tadpole TBB::tbb)
set_target_properties(tadpole_bench_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python)
add_dependencies(tadpole_bench_native tadpole_python)
