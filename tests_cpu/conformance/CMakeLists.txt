# Cases, oracles and a runner for any device. It needs only tadpole.h; whoever links it supplies the library.
file(GLOB conformance_sources CONFIGURE_DEPENDS *.cpp)
add_library(tadpole_conformance STATIC ${conformance_sources})
target_include_directories(tadpole_conformance PUBLIC ..)
target_link_libraries(tadpole_conformance PUBLIC tadpole_headers)
target_compile_options(tadpole_conformance PRIVATE -O2 -ffp-contract=off)
# The case tables are long to optimise and quick to run.
file(GLOB case_sources *_cases.cpp)
set_source_files_properties(${case_sources} PROPERTIES COMPILE_OPTIONS -O0)
