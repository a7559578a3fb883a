# The JAR, with its POM, sources and Javadoc, in java/ in the build directory.

find_package(Java 17 REQUIRED COMPONENTS Development)
if(NOT JAVA_HOME)
  file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
  cmake_path(GET javac PARENT_PATH jdk_programs)
  cmake_path(GET jdk_programs PARENT_PATH JAVA_HOME)
endif()
find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM) # naming a component drops the need for AWT

set(packaging ${CMAKE_CURRENT_SOURCE_DIR}/packaging)
set(work ${CMAKE_CURRENT_BINARY_DIR})
set(resources ${work}/resources)
set(artifact ${PROJECT_BINARY_DIR}/java/tadpole-${PROJECT_VERSION})
include(cmake/Natives.cmake)

# A short-lived JVM spends most of its time in the optimising compiler.
set(brief_jvm -XX:TieredStopAtLevel=1 -XX:+UseSerialGC)
list(TRANSFORM brief_jvm PREPEND -J OUTPUT_VARIABLE brief_tool)

# Compiles into ${work}/classes/NAME. To wait for it, depend on ${work}/NAME.stamp.
function(tadpole_compile_java name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" CLASS_PATH "SOURCES;DEPENDS;OPTIONS")
  add_custom_command(OUTPUT ${work}/${name}.stamp
    COMMAND ${CMAKE_COMMAND} -E rm -rf ${work}/classes/${name}
    COMMAND ${Java_JAVAC_EXECUTABLE} ${brief_tool} --release 17 -encoding UTF-8 -g -parameters -proc:none
      -Xlint:all,-path,-try # Debian's JARs name optional ones in their manifests; a Scope works unmentioned
      $<$<BOOL:${TADPOLE_WARNINGS_AS_ERRORS}>:-Werror>
      ${arg_OPTIONS} -cp ${work}/classes/${name}:${arg_CLASS_PATH} -d ${work}/classes/${name} ${arg_SOURCES}
    COMMAND ${CMAKE_COMMAND} -E touch ${work}/${name}.stamp
    DEPENDS ${arg_SOURCES} ${arg_DEPENDS}
    COMMENT "Compiling Java: ${name}" VERBATIM COMMAND_EXPAND_LISTS)
endfunction()

# The other arguments are those of `jar --create`. With a fixed date, the same sources give the same bytes.
function(tadpole_write_jar file)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" DEPENDS)
  add_custom_command(OUTPUT ${file}
    COMMAND ${Java_JAR_EXECUTABLE} ${brief_tool} --create --file ${file} --date 2000-01-01T00:00:00Z
      ${arg_UNPARSED_ARGUMENTS}
    DEPENDS ${arg_DEPENDS} VERBATIM)
endfunction()

file(GLOB_RECURSE main_sources CONFIGURE_DEPENDS src/main/java/tadpole/*.java)
tadpole_compile_java(main SOURCES ${main_sources} CLASS_PATH ${resources})

file(GLOB_RECURSE generator_sources CONFIGURE_DEPENDS src/generator/java/*.java)
tadpole_compile_java(generator SOURCES ${generator_sources} CLASS_PATH ${work}/classes/main DEPENDS ${work}/main.stamp)
set(positional ${CMAKE_CURRENT_SOURCE_DIR}/src/generator/positional.txt)
set(ops_source ${work}/generated/tadpole/Ops.java)
file(MAKE_DIRECTORY ${work}/generated/tadpole)
add_custom_command(OUTPUT ${ops_source}
  COMMAND ${Java_JAVA_EXECUTABLE} ${brief_jvm} -Dtadpole.library.path=${natives}
    -cp ${work}/classes/generator:${work}/classes/main:${resources} tadpole.OpsGenerator ${positional} ${ops_source}
  DEPENDS ${positional} ${work}/generator.stamp ${natives_index} VERBATIM)
tadpole_compile_java(ops SOURCES ${ops_source} CLASS_PATH ${work}/classes/main)

# The descriptor is compiled apart, because the generator needs the rest of its package on a class path.
set(module_source ${CMAKE_CURRENT_SOURCE_DIR}/src/main/java/module-info.java)
tadpole_compile_java(module SOURCES ${module_source} DEPENDS ${work}/main.stamp
  OPTIONS --module-version ${PROJECT_VERSION} --patch-module tadpole=${work}/classes/main)

add_custom_command(OUTPUT ${work}/javadoc/index.html
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${work}/javadoc
  COMMAND ${Java_JAVADOC_EXECUTABLE} ${brief_tool} --release 17 -encoding UTF-8 -quiet -notimestamp
    -Xdoclint:all,-missing $<$<BOOL:${TADPOLE_WARNINGS_AS_ERRORS}>:-Werror>
    -windowtitle "Tadpole ${PROJECT_VERSION}" -d ${work}/javadoc ${main_sources} ${ops_source}
  DEPENDS ${main_sources} ${ops_source} VERBATIM COMMAND_EXPAND_LISTS)

configure_file(packaging/pom.xml.in ${artifact}.pom @ONLY)
configure_file(packaging/MANIFEST.MF.in MANIFEST.MF @ONLY)
tadpole_write_jar(${artifact}.jar --manifest ${work}/MANIFEST.MF
  -C ${work}/classes/module . -C ${work}/classes/main . -C ${work}/classes/ops . -C ${resources} .
  DEPENDS ${work}/module.stamp ${work}/ops.stamp ${work}/main.stamp ${natives_index} ${work}/MANIFEST.MF)
tadpole_write_jar(${artifact}-sources.jar -C ${CMAKE_CURRENT_SOURCE_DIR}/src/main/java . -C ${work}/generated .
  DEPENDS ${module_source} ${main_sources} ${ops_source})
tadpole_write_jar(${artifact}-javadoc.jar -C ${work}/javadoc . DEPENDS ${work}/javadoc/index.html)
set(jars ${artifact}.jar ${artifact}-sources.jar ${artifact}-javadoc.jar)
add_custom_target(tadpole_jar ALL DEPENDS ${jars})

# The prefix is a Maven repository.
install(FILES ${jars} ${artifact}.pom DESTINATION tadpole/tadpole/${PROJECT_VERSION} COMPONENT maven EXCLUDE_FROM_ALL)

file(GLOB_RECURSE bench_sources CONFIGURE_DEPENDS src/bench/java/*.java)
if(TADPOLE_BUILD_EXAMPLES)
  tadpole_compile_java(bench SOURCES ${bench_sources} CLASS_PATH ${artifact}.jar DEPENDS ${artifact}.jar)
  add_custom_target(tadpole_java_bench ALL DEPENDS ${work}/bench.stamp)
  add_library(tadpole_c_api_timer MODULE src/bench/native/c_api_timer.cpp)
  target_link_libraries(tadpole_c_api_timer PRIVATE tadpole JNI::JNI)
  add_dependencies(tadpole_java_bench tadpole_jar tadpole_c_api_timer)
endif()

if(TADPOLE_BUILD_TESTS)
  include(cmake/Tests.cmake)
endif()
