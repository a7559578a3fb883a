# What `cmake --install` gives. The files find each other by relative paths, so the prefix can be moved.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/tadpole)
set(generated ${PROJECT_BINARY_DIR}/to_install)

install(DIRECTORY include/tadpole ${PROJECT_BINARY_DIR}/include/tadpole TYPE INCLUDE)
foreach(library tadpole tadpole_static)
  install(TARGETS ${library} EXPORT ${library}-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${library}-targets NAMESPACE tadpole:: DESTINATION ${package_directory})
endforeach()

if(TADPOLE_BUILD_CLI)
  file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_property(TARGET tadpole_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${libraries}")
  install(TARGETS tadpole_cli)
endif()

configure_file(cmake/tadpole-config.cmake.in ${generated}/tadpole-config.cmake @ONLY)
write_basic_package_version_file(${generated}/tadpole-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${generated}/tadpole-config.cmake ${generated}/tadpole-config-version.cmake cmake/FindMinizip.cmake
  DESTINATION ${package_directory})

# Requires.private would make users of the shared library install its dependencies' development files.
function(tadpole_write_pkg_config file)
  file(RELATIVE_PATH includes ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  get_target_property(dlpack_includes dlpack::dlpack INTERFACE_INCLUDE_DIRECTORIES)
  list(REMOVE_ITEM dlpack_includes ${CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES})
  list(TRANSFORM dlpack_includes PREPEND -I)
  list(JOIN dlpack_includes " " dlpack_flags)

  foreach(dependency IN LISTS static_dependencies)
    get_target_property(location ${dependency} LOCATION)
    string(REGEX MATCH "^(.*)/lib([^./]+)[^/]*$" matched ${location})
    if(NOT CMAKE_MATCH_1 IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      string(APPEND static_flags "-L${CMAKE_MATCH_1} ")
    endif()
    string(APPEND static_flags "-l${CMAKE_MATCH_2} ")
  endforeach()
  foreach(library IN LISTS system_libraries)
    string(APPEND static_flags "-l${library} ")
  endforeach()
  configure_file(cmake/tadpole.pc.in ${file} @ONLY)
endfunction()
tadpole_write_pkg_config(${generated}/tadpole.pc)
install(FILES ${generated}/tadpole.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# The sources are not installed, so a link into them becomes the path in words.
file(GLOB pages CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} README.md docs/*.md)
foreach(page IN LISTS pages)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  string(REGEX REPLACE "\\[([^]]*)\\]\\((\\.\\./([^)]*)|(examples/[^)]*))\\)" "\\1 (`\\2` in the source tree)" text "${text}")
  string(REGEX REPLACE "\\(`\\.\\./([^`]*` in the source tree)" "(`\\1" text "${text}")
  file(WRITE ${generated}/manual/${page} "${text}")
endforeach()
install(DIRECTORY ${generated}/manual/ TYPE DOC)
install(DIRECTORY docs TYPE DOC FILES_MATCHING PATTERN *.svg)
# The notices of the libraries whose headers are compiled in, where Debian supplied them.
foreach(package libcli11-dev libdlpack-dev libflatbuffers-dev libhwy-dev libtbb-dev nlohmann-json3-dev)
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses RENAME ${package}.txt OPTIONAL)
endforeach()
