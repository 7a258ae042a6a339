find_package(GTest REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp support/*.cpp)
add_executable(recon_tests ${sources})
recon_precompile(recon_tests <gmock/gmock.h>)
target_link_libraries(recon_tests PRIVATE recon_io hdf5::hdf5 Eigen3::Eigen GTest::gmock GTest::gtest_main)
# In one unit only, since ccache cannot share it between checkouts.
set_property(SOURCE support/files.cpp PROPERTY COMPILE_DEFINITIONS RECON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(recon_tests PRIVATE $<$<CONFIG:Release>:-O1>) # compiles a third sooner
if(TARGET recon_mpi)
  find_package(MPI REQUIRED COMPONENTS C)
  set_property(SOURCE apps/mpi_test.cpp APPEND PROPERTY COMPILE_DEFINITIONS RECON_MPIRUN="${MPIEXEC_EXECUTABLE}")
endif()
add_dependencies(recon_tests recon)

# One process for all, since starting CUDA takes longer than most tests.
add_test(NAME recon_tests COMMAND recon_tests)
