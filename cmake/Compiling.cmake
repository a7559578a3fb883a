# How Tadpole's sources are compiled, and what keeps a clean build short.

# Parsing these is a third of the time of a small source. A compiler cache cannot hold what uses a precompiled header.
function(tadpole_precompile target)
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(headers algorithm array cmath functional map memory optional span stdexcept string variant vector ${ARGN})
    list(TRANSFORM headers REPLACE "^.+$" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
    target_precompile_headers(${target} PRIVATE ${headers})
  endif()
endfunction()

# Sources compiled as one instantiate their common templates once, but must not use the same private names.
function(tadpole_compile_as_one target first)
  if(NOT DEFINED CMAKE_UNITY_BUILD) # lint turns it off, because it needs each source's own command
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    cmake_path(GET first STEM group)
    set_source_files_properties(${first} ${ARGN} PROPERTIES UNITY_GROUP ${group})
  endif()
endfunction()

# The same for each folder's sources, but for those that Highway includes again for each SIMD target.
function(tadpole_compile_folders_as_one target)
  if(DEFINED CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC would take a joined source for a header, whose classes should hold no private types.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes_itself REGEX "^#define HWY_TARGET_INCLUDE")
    if(NOT includes_itself)
      cmake_path(ABSOLUTE_PATH source OUTPUT_VARIABLE folder)
      cmake_path(GET folder PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# Gives sources an option of their own. CMake would leave them out of a unity build, so they are joined here.
function(tadpole_compile_folders_with target option)
  set(sources ${ARGN})
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_source_files_properties(${sources} PROPERTIES HEADER_FILE_ONLY ON)
    set(sources "")
    foreach(source IN LISTS ARGN)
      cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
      cmake_path(GET path PARENT_PATH folder)
      cmake_path(GET path EXTENSION extension)
      set(joined ${PROJECT_BINARY_DIR}/joined/${folder}${extension})
      list(APPEND sources ${joined})
      string(APPEND text_of_${joined} "#include \"${source}\"\n")
    endforeach()
    list(REMOVE_DUPLICATES sources)
    foreach(joined IN LISTS sources)
      set(text text_of_${joined})
      file(GENERATE OUTPUT ${joined} CONTENT "${${text}}")
    endforeach()
    target_sources(${target} PRIVATE ${sources})
  endif()
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "${option}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()

function(tadpole_compile_as_library target)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC tadpole_headers)
  set(options
    -ffp-contract=off # the same bits on every SIMD target
    -fno-trapping-math # lets conditional float code vectorise
    -fno-strict-aliasing # kernels move elements as unsigned integers of their width
    -fno-semantic-interposition
    -ffunction-sections -fdata-sections) # lets the linker drop the helpers of excluded ops
  target_compile_options(${target} PRIVATE "$<${host_compiler}:${options}>")
endfunction()
