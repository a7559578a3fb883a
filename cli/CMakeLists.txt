find_package(CLI11 2.1 REQUIRED)

add_executable(tadpole_cli
  describe.cpp flags.cpp graph.cpp inputs.cpp literal.cpp literal_types.cpp main.cpp results.cpp run.cpp)
set_target_properties(tadpole_cli PROPERTIES OUTPUT_NAME tadpole)
tadpole_compile_folders_as_one(tadpole_cli)
target_link_libraries(tadpole_cli PRIVATE tadpole CLI11::CLI11)

# CLI11 is slow to optimise, and reading a command line takes no time.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

# It shares io/read_number.h with the library.
set_source_files_properties(literal_types.cpp PROPERTIES INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR})
