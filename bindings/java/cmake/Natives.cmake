# The JAR's native libraries and their licences, laid out under ${resources}.

file(GLOB jni_sources CONFIGURE_DEPENDS jni/*.cpp)
add_library(tadpole_jni MODULE ${jni_sources} packaging/carried_openblas.cpp)
tadpole_compile_as_library(tadpole_jni)
target_link_libraries(tadpole_jni PRIVATE tadpole_objects ${back_end} JNI::JNI)
target_link_options(tadpole_jni PRIVATE
  LINKER:-Bsymbolic-functions
  LINKER:-z,nodelete) # worker threads may outlive a class loader

# These are linked in and hidden. zlib's symbols cannot be renamed in place: "compress" is the end of "uncompress".
if(zip_libraries)
  find_library(TADPOLE_MINIZIP_ARCHIVE libminizip.a REQUIRED DOC "Static minizip (libminizip-dev)")
  find_library(TADPOLE_ZLIB_ARCHIVE libz.a REQUIRED DOC "Static zlib (zlib1g-dev)")
  target_link_libraries(tadpole_jni PRIVATE ${TADPOLE_MINIZIP_ARCHIVE} ${TADPOLE_ZLIB_ARCHIVE})
  target_link_options(tadpole_jni PRIVATE LINKER:--as-needed) # drops the shared ones, which follow
endif()

# Of OpenBLAS, only the routines that Tadpole calls: no LAPACK, and so no Fortran runtime.
find_library(TADPOLE_OPENBLAS_ARCHIVE libopenblas.a REQUIRED DOC "Static OpenBLAS (libopenblas-pthread-dev)")
file(CONFIGURE OUTPUT no_code.c CONTENT "typedef int no_code;\n")
add_library(tadpole_blas MODULE ${CMAKE_CURRENT_BINARY_DIR}/no_code.c)
target_link_libraries(tadpole_blas PRIVATE ${TADPOLE_OPENBLAS_ARCHIVE} Threads::Threads m)
file(STRINGS packaging/blas_exports.map routines REGEX "^ +[a-z_]+;$")
string(REGEX MATCHALL "[a-z_]+" routines "${routines}")
list(TRANSFORM routines PREPEND LINKER:--require-defined=)
target_link_options(tadpole_blas PRIVATE ${routines})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # CPUs with AVX2 get the Haswell, Zen or SkylakeX kernels (see blas/openblas.cpp). The rest share the SSE3 ones.
  foreach(cpu ATOM BARCELONA BOBCAT BULLDOZER CORE2 DUNNINGTON EXCAVATOR NANO NEHALEM OPTERON OPTERON_SSE3 PENRYN
              PILEDRIVER SANDYBRIDGE STEAMROLLER)
    target_link_options(tadpole_blas PRIVATE LINKER:--defsym=gotoblas_${cpu}=gotoblas_PRESCOTT)
  endforeach()
  target_link_options(tadpole_blas PRIVATE LINKER:--defsym=gotoblas_COOPERLAKE=gotoblas_SKYLAKEX)
endif()

foreach(name jni blas)
  set(exports ${packaging}/${name}_exports.map)
  set_target_properties(tadpole_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LINK_DEPENDS ${exports} SKIP_BUILD_RPATH ON)
  target_link_options(tadpole_${name} PRIVATE
    LINKER:--version-script=${exports} LINKER:--gc-sections LINKER:--no-undefined LINKER:--hash-style=gnu
    LINKER:-z,noexecstack # the JVM's stack guards do not survive a library that asks for one
    $<$<CONFIG:Release,MinSizeRel>:LINKER:--strip-all>)
endforeach()

find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
set(natives ${resources}/tadpole/native/linux-${CMAKE_SYSTEM_PROCESSOR})
set(natives_index ${natives}/libraries.properties)
add_custom_command(OUTPUT ${natives_index}
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${resources}
  COMMAND ${packaging}/collect_licences.sh ${resources}/META-INF/licenses
  COMMAND Python3::Interpreter ${packaging}/carry_libraries.py
    $<TARGET_FILE:tadpole_jni> $<TARGET_FILE:tadpole_blas> ${natives}
  DEPENDS tadpole_jni tadpole_blas ${packaging}/carry_libraries.py ${packaging}/collect_licences.sh
  COMMENT "Laying out the JAR's native libraries" VERBATIM)
