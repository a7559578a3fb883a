# tadpole::tadpole_static, from the shared library's objects.
#
# Ops register themselves in static initialisers that nothing refers to, so a linker would leave their files in an
# ordinary archive. This one has a single member, which any use of Tadpole pulls in whole. Its initialisers get a
# priority, so that they run before the program's own, as a shared library's do.

set(joined ${PROJECT_BINARY_DIR}/tadpole.o)
set(parts
  "$<FILTER:$<TARGET_OBJECTS:tadpole_objects>,EXCLUDE,cmake_pch>" # a precompiled header is no object
  $<TARGET_OBJECTS:${back_end}>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(finish_lto -flinker-output=nolto-rel) # with -flto, there would be no section to rename yet
endif()
add_custom_command(OUTPUT ${joined}
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib ${finish_lto} -o ${joined} ${parts}
  COMMAND ${CMAKE_OBJCOPY} --rename-section .init_array=.init_array.00200 ${joined}
  DEPENDS tadpole_objects ${back_end} ${parts}
  COMMENT "Joining the static library's objects" VERBATIM COMMAND_EXPAND_LISTS)

add_library(tadpole_static STATIC ${joined})
add_library(tadpole::tadpole_static ALIAS tadpole_static)
set_target_properties(tadpole_static PROPERTIES OUTPUT_NAME tadpole LINKER_LANGUAGE CXX)
if(NOT TADPOLE_INSTALL)
  set_target_properties(tadpole_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# A program in C needs the C++ runtime named.
set(system_libraries ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES} ${CMAKE_DL_LIBS})
list(REMOVE_ITEM system_libraries ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
set(static_dependencies hwy::hwy TBB::tbb ${zip_libraries})
if(TADPOLE_CUDA)
  list(APPEND static_dependencies CUDA::cudart_static)
  list(APPEND system_libraries rt)
endif()
tadpole_give_headers(tadpole_static)
target_link_libraries(tadpole_static PRIVATE ${static_dependencies} Threads::Threads ${system_libraries})
