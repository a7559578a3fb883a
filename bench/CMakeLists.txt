add_executable(call_overhead call_overhead.cpp)
target_link_libraries(call_overhead PRIVATE tadpole::tadpole)

add_executable(graph_overhead graph_overhead.cpp)
target_link_libraries(graph_overhead PRIVATE tadpole::tadpole)
