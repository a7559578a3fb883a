# The CUDA back end, as the object library tadpole_cuda.

if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES $ENV{CUDAARCHS})
  unset(ENV{CUDAARCHS}) # or CMake would cache it for later runs
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90) # 90 brings PTX too, for later GPUs
endif()
include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
  unset(CMAKE_CUDA_COMPILER CACHE)
  message(FATAL_ERROR "The CUDA back end needs nvcc 12 or later: put it on PATH, name it in CUDACXX, "
                      "or let buildnativeoperations.sh --chip cuda --install-deps fetch it.")
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "The CUDA back end needs nvcc 12 or later, not ${CMAKE_CUDA_COMPILER_VERSION}.")
endif()
# CMake learnt this flag in 3.25.2.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
find_package(CUDAToolkit REQUIRED)

file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS cuda/*.cu cuda/*.cpp)
list(FILTER cuda_sources EXCLUDE REGEX "/cuda/absent/")
add_library(tadpole_cuda OBJECT ${cuda_sources})
tadpole_compile_as_library(tadpole_cuda)
target_include_directories(tadpole_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
set(nvcc_options
  --expt-relaxed-constexpr
  -lineinfo # lets compute-sanitizer and profilers name source lines
  --fmad=false # the same bits as on the CPU
  -Xcompiler=-Wall,-Wextra,-Wshadow,-Werror=switch,-ffp-contract=off,-fno-strict-aliasing,-fvisibility=hidden
  -Xcompiler=-Wno-subobject-linkage # as in tadpole_compile_folders_as_one
  -Xfatbin=-compress-all)
target_compile_options(tadpole_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")

# Local memory is as slow as global memory. How CUB's kernels use it is not ours to choose.
list(FILTER cuda_sources INCLUDE REGEX "\\.cu$")
list(FILTER cuda_sources EXCLUDE REGEX "/primitives\\.cu$")
tadpole_compile_folders_with(tadpole_cuda -Xptxas=--warn-on-spills,--warn-on-local-memory-usage ${cuda_sources})
