find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(recon ${sources})
recon_share_precompiled(recon)
target_link_libraries(recon PRIVATE recon_io CLI11::CLI11)
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>) # CLI11

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Linked statically, OpenMP starts after short_spin.cpp has run.
  target_link_options(recon PRIVATE LINKER:--whole-archive,-l:libgomp.a,--no-whole-archive,--as-needed)
endif()

find_package(MPI QUIET COMPONENTS C)
message(STATUS "MPI: ${MPI_FOUND}")
if(MPI_FOUND)
  # Loaded only under an MPI launcher, so that a plain run does not pay for MPI.
  add_library(recon_mpi MODULE mpi/mpi_communicator.cpp)
  target_include_directories(recon_mpi PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(recon_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(recon_mpi PRIVATE MPI::MPI_C)
  target_link_options(recon_mpi PRIVATE LINKER:-soname,librecon_mpi.so.${PROJECT_VERSION_MAJOR}) # for CPack
  set_target_properties(recon_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/recon)
  add_dependencies(recon recon_mpi)
endif()
