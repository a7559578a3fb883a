add_library(tadpole_bench_copy MODULE plain_copy.cpp)
target_link_libraries(tadpole_bench_copy PRIVATE TBB::tbb)

add_executable(call_overhead call_overhead.cpp)
target_link_libraries(call_overhead PRIVATE tadpole::tadpole)

add_executable(graph_overhead graph_overhead.cpp)
target_link_libraries(graph_overhead PRIVATE tadpole::tadpole)
