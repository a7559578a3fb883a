add_library(tadpole_fuzz_targets OBJECT targets.cpp)
add_library(tadpole_fuzz_entry OBJECT libfuzzer_entry.cpp) # every test build compiles it, but only Clang can link it
foreach(part tadpole_fuzz_targets tadpole_fuzz_entry)
  target_link_libraries(${part} PRIVATE tadpole_objects)
  target_compile_options(${part} PRIVATE -O0)
endforeach()

# scripts/fuzz.sh sets this, and builds with Clang and ASan.
if(TADPOLE_FUZZ)
  # The kernels' branches follow the elements rather than the file's structure, and would only distract the fuzzer.
  set(guiding_sources ${library_sources})
  list(FILTER guiding_sources EXCLUDE REGEX "/(helpers|helpers/cpu/[a-z]+|blas|bindings/c)/[^/]+$")
  set_source_files_properties(${guiding_sources} TARGET_DIRECTORY tadpole_objects
    PROPERTIES COMPILE_OPTIONS "-fsanitize=fuzzer-no-link,undefined")

  add_executable(tadpole_fuzz)
  target_link_libraries(tadpole_fuzz PRIVATE tadpole_fuzz_entry tadpole_fuzz_targets tadpole_objects tadpole_no_cuda)
  target_link_options(tadpole_fuzz PRIVATE -fsanitize=fuzzer,undefined)
endif()
