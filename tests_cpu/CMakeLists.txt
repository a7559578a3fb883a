find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB test_sources CONFIGURE_DEPENDS *.cpp *.c)
add_executable(tadpole_tests ${test_sources})
target_link_libraries(tadpole_tests PRIVATE tadpole_objects GTest::gmock GTest::gtest_main)
# Optimising GoogleTest's macros would take longer than running them.
target_compile_options(tadpole_tests PRIVATE -O0)
gtest_discover_tests(tadpole_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/cli/CMakeLists.txt AND TADPOLE_BUILD_CLI)
  add_subdirectory(cli)
endif()
