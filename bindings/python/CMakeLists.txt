find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/tadpole)

file(GLOB native_sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(tadpole_python NB_STATIC NOMINSIZE NB_SUPPRESS_WARNINGS ${native_sources})
# As one, the steps of a small call inline into each other. module.cpp alone defines NumPy's table of functions.
list(FILTER native_sources EXCLUDE REGEX "/module\\.cpp$")
tadpole_compile_as_one(tadpole_python ${native_sources})
set_target_properties(nanobind-static PROPERTIES COMPILE_OPTIONS "" COMPILE_WARNING_AS_ERROR OFF)
target_compile_options(nanobind-static PRIVATE -fno-strict-aliasing -ffunction-sections -fdata-sections)
target_include_directories(tadpole_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tadpole_python PRIVATE tadpole Python::NumPy)
# A RUNPATH would hide the interpreter's RPATH, and so load the system's libstdc++ where conda's PyTorch needs its own.
target_link_options(tadpole_python PRIVATE LINKER:--disable-new-dtags)
set_target_properties(tadpole_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)

if(TADPOLE_BUILD_EXAMPLES)
  add_subdirectory(${PROJECT_SOURCE_DIR}/bench/native ${PROJECT_BINARY_DIR}/bench/native)
endif()

# The build tree holds an importable package, whose Python files are links to the source.
file(GLOB python_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/tadpole
  tadpole/*.py tadpole/*.pyi tadpole/py.typed tadpole/_onnx/*.py)
file(GLOB old_links ${package}/*.py ${package}/*.pyi ${package}/_onnx/*.py)
file(REMOVE ${package}/py.typed ${old_links})
file(MAKE_DIRECTORY ${package}/_onnx)
foreach(name IN LISTS python_sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/tadpole/${name} ${package}/${name} SYMBOLIC)
endforeach()

# A wheel can hold no links, so it carries the library under its soname.
install(TARGETS tadpole_python LIBRARY DESTINATION tadpole COMPONENT python EXCLUDE_FROM_ALL)
install(FILES $<TARGET_FILE:tadpole> RENAME $<TARGET_SONAME_FILE_NAME:tadpole>
  DESTINATION tadpole COMPONENT python EXCLUDE_FROM_ALL)

if(TADPOLE_BUILD_CLI)
  add_dependencies(tadpole_python tadpole_cli)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/bin/tadpole ${package}/tadpole SYMBOLIC)
  set_property(TARGET tadpole_cli APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS tadpole_cli RUNTIME DESTINATION tadpole COMPONENT python EXCLUDE_FROM_ALL)
endif()

# A selective build would write only its own ops. -P keeps the source package, which has no extension, off the path.
if(NOT TADPOLE_OPERATIONS AND NOT TADPOLE_DATATYPES)
  add_custom_target(tadpole_python_api
    COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_BINARY_DIR}/python
      ${Python_EXECUTABLE} -P ${CMAKE_CURRENT_SOURCE_DIR}/generate.py VERBATIM)
  add_dependencies(tadpole_python_api tadpole_python)
endif()

if(TADPOLE_BUILD_TESTS)
  include(cmake/Tests.cmake)
endif()
