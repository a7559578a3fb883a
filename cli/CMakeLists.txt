find_package(CLI11 2.1 REQUIRED)

add_executable(tadpole_cli describe.cpp flags.cpp inputs.cpp literal.cpp literal_types.cpp main.cpp run.cpp)
set_target_properties(tadpole_cli PROPERTIES OUTPUT_NAME tadpole)
target_link_libraries(tadpole_cli PRIVATE tadpole CLI11::CLI11)

# CLI11 is slow to optimise, and reading a command line takes no time.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
