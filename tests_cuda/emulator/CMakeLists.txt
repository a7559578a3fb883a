# The real CUDA back end as plain C++, over this directory's cuda_runtime.h. Only CUB, cuBLAS and the driver are replaced.
find_package(Boost REQUIRED CONFIG COMPONENTS context)

file(GLOB_RECURSE back_end CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cuda/*.cu ${PROJECT_SOURCE_DIR}/cuda/*.cpp)
list(FILTER back_end EXCLUDE REGEX "/(absent/backend\\.cpp|primitives\\.cu|gemm\\.cpp|driver\\.cpp)$")
set_source_files_properties(${back_end} PROPERTIES LANGUAGE CXX)
file(GLOB emulator CONFIGURE_DEPENDS *.cpp)

add_library(tadpole_emulated_cuda OBJECT ${back_end} ${emulator})
tadpole_compile_as_library(tadpole_emulated_cuda)
tadpole_precompile(tadpole_emulated_cuda)
tadpole_compile_folders_as_one(tadpole_emulated_cuda)
target_include_directories(tadpole_emulated_cuda BEFORE PUBLIC . .. ${PROJECT_SOURCE_DIR}/tests_cpu)
target_link_libraries(tadpole_emulated_cuda PUBLIC Boost::context)
target_compile_options(tadpole_emulated_cuda PRIVATE -O1 PUBLIC -Wno-unknown-pragmas)
set_source_files_properties(grid.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all" SKIP_PRECOMPILE_HEADERS ON)
