# The JUnit tests, which run against the JAR.

include(UseJava)
set(test_class_path ${artifact}.jar:${work}/classes/generator)
foreach(name junit-jupiter-api junit-jupiter-engine junit-jupiter-params junit-platform-commons
             junit-platform-console junit-platform-engine junit-platform-launcher junit-platform-reporting
             apiguardian-api opentest4j picocli univocity-parsers
             opentest4j-reporting-events opentest4j-reporting-schema)
  find_jar(TADPOLE_JAR_${name} ${name})
  if(NOT TADPOLE_JAR_${name})
    message(FATAL_ERROR "The Java tests need ${name}.jar, which comes with Debian's junit5.")
  endif()
  string(APPEND test_class_path :${TADPOLE_JAR_${name}})
endforeach()

file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS src/test/java/*.java)
tadpole_compile_java(test SOURCES ${test_sources} CLASS_PATH ${test_class_path} DEPENDS ${artifact}.jar)
add_custom_target(tadpole_java_tests ALL DEPENDS ${work}/test.stamp)

# A library of ops as a user builds it, which needs another library.
add_library(third_party SHARED src/test/native/third_party.cpp)
add_library(user_ops MODULE src/test/native/faulty_ops.cpp ${PROJECT_SOURCE_DIR}/examples/custom_op/clip.cpp)
target_link_libraries(user_ops PRIVATE tadpole::tadpole third_party)
set_target_properties(third_party user_ops PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${work} RUNTIME_OUTPUT_DIRECTORY ${work})
add_dependencies(tadpole_java_tests tadpole_jar tadpole_cases user_ops)

set(test_jvm ${Java_JAVA_EXECUTABLE} -Xcheck:jni -ea -XX:+UseSerialGC -XX:ErrorFile=${work}/hs_err_%p.log
  -Dtadpole.test.root=${PROJECT_SOURCE_DIR} -Dtadpole.test.jar=${artifact}.jar
  -Dtadpole.test.cases=${PROJECT_BINARY_DIR}/tests_cpu/cases.bin -Dtadpole.test.ops=$<TARGET_FILE:user_ops>
  -Dtadpole.test.installed=$<TARGET_FILE:tadpole>
  -cp ${work}/classes/test:${test_class_path})
# Everything that -Xcheck:jni prints: it exits with 0 after a warning.
set(jni_warning "in native method|WARNING: JNI|Warning: Calling other JNI|Warning: SIG[A-Z0-9]+ handler|VM warning")

add_test(NAME java_junit COMMAND ${test_jvm} org.junit.platform.console.ConsoleLauncher
  --scan-class-path ${work}/classes/test --fail-if-no-tests --disable-banner --disable-ansi-colors)
set_tests_properties(java_junit PROPERTIES FAIL_REGULAR_EXPRESSION "${jni_warning}" TIMEOUT 600 COST 100)

add_library(careless_jni MODULE src/test/native/careless.cpp)
target_link_libraries(careless_jni PRIVATE JNI::JNI)
set_target_properties(careless_jni PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${work})
add_test(NAME java_jni_warnings_are_noticed
  COMMAND ${test_jvm} tadpole.packaging.LoadLibrary $<TARGET_FILE:careless_jni>)
set_tests_properties(java_jni_warnings_are_noticed PROPERTIES PASS_REGULAR_EXPRESSION "${jni_warning}")

add_custom_target(tadpole_java_api
  COMMAND ${test_jvm} tadpole.packaging.ApiListing ${CMAKE_CURRENT_SOURCE_DIR}/api.txt VERBATIM)
add_dependencies(tadpole_java_api tadpole_java_tests)
