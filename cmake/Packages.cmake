# `cpack` writes a .deb and a tarball of the installed files.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_NAME tadpole)
if(TADPOLE_CUDA)
  set(CPACK_PACKAGE_NAME tadpole-cuda)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS tadpole)
  set(CPACK_DEBIAN_PACKAGE_REPLACES tadpole)
  set(CPACK_DEBIAN_PACKAGE_PROVIDES "tadpole (= ${PROJECT_VERSION})")
endif()
set(CPACK_PACKAGE_FILE_NAME ${CPACK_PACKAGE_NAME}-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Tadpole project")
set(CPACK_PACKAGE_DESCRIPTION "The shared and static libraries, the C and C++ headers, and the tadpole command.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # also runs ldconfig on install
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# dpkg-shlibdeps does not see that tadpole.h includes DLPack.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libdlpack-dev)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libhwy-dev, libminizip-dev, libtbb-dev, zlib1g-dev") # to link the static library

include(CPack)
