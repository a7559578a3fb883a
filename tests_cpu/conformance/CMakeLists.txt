# Cases, oracles and a runner for any device. It needs only the C API; whoever links it supplies the library.

# The case tables are long to optimise and quick to run.
file(GLOB_RECURSE case_sources CONFIGURE_DEPENDS cases/*_cases.cpp)
add_library(tadpole_conformance_cases OBJECT ${case_sources})
target_compile_options(tadpole_conformance_cases PRIVATE -O0)
tadpole_precompile(tadpole_conformance_cases)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${case_sources})
add_library(tadpole_conformance STATIC ${sources})
# Nothing refers to the files of cases, which register themselves, so a linker would leave them in an archive.
target_link_libraries(tadpole_conformance INTERFACE tadpole_conformance_cases
  "$<FILTER:$<TARGET_OBJECTS:tadpole_conformance_cases>,EXCLUDE,cmake_pch>") # a precompiled header is no object
target_compile_options(tadpole_conformance PRIVATE -O2)
tadpole_compile_as_one(tadpole_conformance ${sources})

foreach(part tadpole_conformance tadpole_conformance_cases)
  target_include_directories(${part} PUBLIC ..)
  target_link_libraries(${part} PUBLIC tadpole_headers)
  # None of this is the library's code. ASan still guards the heap blocks that it hands to the library.
  target_compile_options(${part} PRIVATE -ffp-contract=off -fno-sanitize=address,undefined)
endforeach()
if(TADPOLE_SANITIZE MATCHES "address")
  target_compile_definitions(tadpole_conformance PRIVATE TADPOLE_ADDRESS_SANITIZER)
endif()
