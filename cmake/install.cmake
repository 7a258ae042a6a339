# `cmake --install` and `cpack`: the program, and the engine as one shared library that keeps its
# own dependencies private.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

set(layers recon_kernels recon_imaging recon_core recon_io)
list(TRANSFORM layers REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(recon_shared SHARED ${objects})
set_target_properties(recon_shared PROPERTIES OUTPUT_NAME recon EXPORT_NAME recon
                      LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_link_libraries(recon_shared PRIVATE recon_io PUBLIC fmt::fmt OpenMP::OpenMP_CXX)
target_compile_features(recon_shared INTERFACE cxx_std_20)
target_compile_definitions(recon_shared INTERFACE RECON_HAS_CUDA=$<BOOL:${RECON_HAS_CUDA}>)

install(TARGETS recon)
install(TARGETS recon_shared EXPORT recon
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR} ${CMAKE_INSTALL_INCLUDEDIR}/recon)
if(TARGET recon_mpi)
  install(TARGETS recon_mpi DESTINATION lib/recon)
endif()

install(FILES io/recon.hpp TYPE INCLUDE)
# The public headers are recon.hpp and those that it reaches.
set(pending io/recon.hpp)
while(pending)
  list(POP_FRONT pending header)
  if(NOT header IN_LIST public_headers)
    list(APPEND public_headers ${header})
    file(STRINGS ${header} included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND pending ${included})
    cmake_path(GET header PARENT_PATH folder)
    install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/recon/${folder})
  endif()
endwhile()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/recon)
install(EXPORT recon NAMESPACE recon:: FILE recon-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(recon-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/recon-config.cmake ${PROJECT_BINARY_DIR}/recon-config-version.cmake
        DESTINATION ${package_folder})
install(DIRECTORY configs docs TYPE DOC PATTERN out EXCLUDE)
install(FILES LICENSE README.md TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The recon maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libfmt-dev, openmpi-bin")
include(CPack)
