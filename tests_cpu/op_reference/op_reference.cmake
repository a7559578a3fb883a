# Holds the file PAGE against what PROGRAM prints or, with -DWRITE=ON, rewrites it.
execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE current COMMAND_ERROR_IS_FATAL ANY)
if(WRITE)
  file(WRITE ${PAGE} "${current}")
endif()
file(READ ${PAGE} written)
if(NOT written STREQUAL current)
  message(FATAL_ERROR "${PAGE} is stale. To regenerate it:\n  cmake --build ${BUILD_DIR} --target op_reference")
endif()
