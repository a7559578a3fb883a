# The JAR's native libraries and their licences, laid out under ${resources}.

file(GLOB jni_sources CONFIGURE_DEPENDS jni/*.cpp)
add_library(tadpole_jni MODULE ${jni_sources})
tadpole_compile_as_library(tadpole_jni)
target_link_libraries(tadpole_jni PRIVATE tadpole_objects ${back_end} JNI::JNI)
set(exports ${packaging}/jni_exports.map)
set_target_properties(tadpole_jni PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LINK_DEPENDS ${exports} SKIP_BUILD_RPATH ON)
target_link_options(tadpole_jni PRIVATE
  LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:--no-undefined LINKER:--hash-style=gnu
  $<$<CONFIG:Release,MinSizeRel>:LINKER:--strip-all>
  LINKER:-z,noexecstack # the JVM's stack guards do not survive a library that asks for one
  LINKER:-Bsymbolic-functions
  LINKER:-z,nodelete) # worker threads may outlive a class loader

# These are linked in and hidden. zlib's symbols cannot be renamed in place: "compress" is the end of "uncompress".
if(zip_libraries)
  find_library(TADPOLE_MINIZIP_ARCHIVE libminizip.a REQUIRED DOC "Static minizip (libminizip-dev)")
  find_library(TADPOLE_ZLIB_ARCHIVE libz.a REQUIRED DOC "Static zlib (zlib1g-dev)")
  target_link_libraries(tadpole_jni PRIVATE ${TADPOLE_MINIZIP_ARCHIVE} ${TADPOLE_ZLIB_ARCHIVE})
  target_link_options(tadpole_jni PRIVATE LINKER:--as-needed) # drops the shared ones, which follow
endif()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(natives ${resources}/tadpole/native/linux-${CMAKE_SYSTEM_PROCESSOR})
set(natives_index ${natives}/libraries.properties)
add_custom_command(OUTPUT ${natives_index}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${resources}
  COMMAND ${packaging}/collect_licences.sh ${resources}/META-INF/licenses
  COMMAND Python3::Interpreter ${packaging}/carry_libraries.py $<TARGET_FILE:tadpole_jni> ${natives}
  DEPENDS tadpole_jni ${packaging}/carry_libraries.py ${packaging}/collect_licences.sh
  COMMENT "Laying out the JAR's native libraries" VERBATIM)
