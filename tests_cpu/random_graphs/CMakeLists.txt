# Random graphs and their results op by op, for any device. Whoever links it supplies the library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tadpole_random_graphs STATIC ${sources})
target_include_directories(tadpole_random_graphs PUBLIC ..)
target_link_libraries(tadpole_random_graphs PUBLIC tadpole_headers)
target_compile_options(tadpole_random_graphs PRIVATE -O0)
tadpole_compile_as_one(tadpole_random_graphs ${sources})
