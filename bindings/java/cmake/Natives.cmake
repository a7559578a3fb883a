# The JAR's native libraries and their licences, laid out under ${resources}.

file(GLOB jni_sources CONFIGURE_DEPENDS jni/*.cpp)
add_library(tadpole_jni MODULE ${jni_sources})
tadpole_compile_as_library(tadpole_jni)
target_link_libraries(tadpole_jni PRIVATE tadpole_objects ${back_end} JNI::JNI)
target_compile_definitions(tadpole_jni PRIVATE TADPOLE_SONAME="libtadpole.so.${PROJECT_VERSION_MAJOR}")
set(exports ${packaging}/jni_exports.map)
set_target_properties(tadpole_jni PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LINK_DEPENDS ${exports})
target_link_options(tadpole_jni PRIVATE
  LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:--no-undefined LINKER:--hash-style=gnu
  $<$<CONFIG:Release,MinSizeRel>:LINKER:--strip-all>
  LINKER:-z,noexecstack # the JVM's stack guards do not survive a library that asks for one
  LINKER:-Bsymbolic # the host may have a Tadpole of its own
  LINKER:-z,nodelete) # worker threads may outlive a class loader

set(TADPOLE_JAVA_LICENSES "" CACHE PATH "The notices of the libraries in the JAR; empty for those of Debian's packages")
if(TADPOLE_JAVA_LICENSES)
  set(collect_licences ${CMAKE_COMMAND} -E copy_directory ${TADPOLE_JAVA_LICENSES})
else()
  set(collect_licences ${packaging}/collect_licences.sh)
endif()

set(carry ${PROJECT_SOURCE_DIR}/scripts/carry)
set(natives ${resources}/tadpole/native/linux-${CMAKE_SYSTEM_PROCESSOR})
set(natives_index ${natives}/libraries.properties)
add_custom_command(OUTPUT ${natives_index}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${resources}
  COMMAND ${collect_licences} ${resources}/META-INF/licenses
  COMMAND ${carry}/isolate.sh --java-index ${natives_index} ${natives} $<TARGET_FILE:tadpole_jni>
  DEPENDS tadpole_jni ${carry}/isolate.py ${carry}/requirements.txt ${packaging}/collect_licences.sh
  COMMENT "Laying out the JAR's native libraries" VERBATIM)
