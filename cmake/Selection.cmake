# Selective builds: TADPOLE_OPERATIONS and TADPOLE_DATATYPES become tadpole/config.h.

function(tadpole_parse_selection variable known what)
  string(REGEX REPLACE "[, ]+" ";" chosen "${${variable}}")
  foreach(name IN LISTS chosen)
    if(NOT name IN_LIST known)
      list(JOIN known ", " choices)
      message(FATAL_ERROR "Unknown ${what} '${name}'. Choose from: ${choices}")
    endif()
  endforeach()
  if(NOT chosen)
    set(chosen ${known})
  endif()
  set(chosen ${chosen} PARENT_SCOPE)
endfunction()

function(tadpole_write_config header)
  # In the order of DataType.
  set(types bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64)
  tadpole_parse_selection(TADPOLE_DATATYPES "${types}" "data type")
  list(APPEND chosen bool int64) # masks and indices
  if("float16" IN_LIST chosen OR "bfloat16" IN_LIST chosen)
    list(APPEND chosen float32) # halves accumulate in it
  endif()
  set(TADPOLE_BUILT_TYPE_BITS 0)
  foreach(type IN LISTS chosen)
    list(FIND types ${type} bit)
    math(EXPR TADPOLE_BUILT_TYPE_BITS "${TADPOLE_BUILT_TYPE_BITS} | (1 << ${bit})" OUTPUT_FORMAT HEXADECIMAL)
  endforeach()

  # The op files are the only list of ops.
  file(GLOB op_files ${PROJECT_SOURCE_DIR}/ops/*.cpp)
  set(ops)
  foreach(op_file IN LISTS op_files)
    file(STRINGS ${op_file} lines REGEX "^(#if NOT_EXCLUDED|DECLARE_SYN)")
    foreach(line IN LISTS lines)
      if(line MATCHES "^#if NOT_EXCLUDED\\(OP_([A-Za-z0-9_]+)\\)$")
        list(APPEND ops ${CMAKE_MATCH_1})
      elseif(line MATCHES "^DECLARE_SYN\\(([A-Za-z0-9_]+), ([A-Za-z0-9_]+)\\)")
        string(APPEND synonyms_of_${CMAKE_MATCH_2} "${CMAKE_MATCH_1} ")
      endif()
    endforeach()
  endforeach()
  tadpole_parse_selection(TADPOLE_OPERATIONS "${ops}" "op")
  list(REMOVE_ITEM ops ${chosen})
  foreach(op IN LISTS ops)
    string(APPEND TADPOLE_EXCLUDED_NAMES "${op} ${synonyms_of_${op}}")
    string(APPEND TADPOLE_EXCLUDED_DEFINES "#define OP_${op} (-1)\n")
  endforeach()

  configure_file(${PROJECT_SOURCE_DIR}/cmake/config.h.in ${header} @ONLY)
endfunction()

# With few kernels, most of the library reads files, handles graphs or describes ops. That is optimised for size.
function(tadpole_shrink_cold_code)
  set(cold ${ARGN})
  list(FILTER cold INCLUDE REGEX
    "/((graph|graph/format|graph/plan|graph/run|io)/[^/]+|framework/(definition|load_ops|named_inputs|number|registry)|c/(describe|errors|graph_builder|io)|array/spelling|rules/mask_operand)\\.cpp$")
  tadpole_compile_folders_with(tadpole_objects $<$<NOT:$<CONFIG:Debug>>:-Os> ${cold})
endfunction()
