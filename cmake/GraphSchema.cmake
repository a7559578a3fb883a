# Generates the C++ for graph/format/graph.fbs. Tadpole uses only FlatBuffers' headers, and finds them directly because the
# name of its CMake package differs between versions.
find_program(FLATC_EXECUTABLE flatc REQUIRED)
find_path(FLATBUFFERS_INCLUDE_DIR flatbuffers/flatbuffers.h REQUIRED)

set(schema ${PROJECT_SOURCE_DIR}/graph/format/graph.fbs)
set(schema_directory ${PROJECT_BINARY_DIR}/include/generated)
add_custom_command(OUTPUT ${schema_directory}/graph_generated.h
  COMMAND ${FLATC_EXECUTABLE} --cpp --scoped-enums -o ${schema_directory} ${schema}
  DEPENDS ${schema} ${FLATC_EXECUTABLE}
  VERBATIM)
add_custom_target(tadpole_graph_schema DEPENDS ${schema_directory}/graph_generated.h)
add_dependencies(tadpole_objects tadpole_graph_schema)
target_include_directories(tadpole_objects SYSTEM PUBLIC ${FLATBUFFERS_INCLUDE_DIR})
