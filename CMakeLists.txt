cmake_minimum_required(VERSION 3.25)
project(recon VERSION 0.1.0 DESCRIPTION "Ultrasound transmission tomography" LANGUAGES C CXX)

option(RECON_CUDA "Use CUDA when nvcc is found" ON)
option(RECON_TESTS "Build the tests" ON)
option(RECON_BENCHMARKS "Build the benchmarks" OFF)
option(RECON_SANITIZE "Build with ASan and UBSan" OFF)
option(RECON_WERROR "Treat warnings as errors" OFF)

include(cmake/toolchain.cmake)

add_subdirectory(kernels)
add_subdirectory(imaging)
add_subdirectory(recon)
add_subdirectory(io)
add_subdirectory(apps)

if(RECON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(RECON_BENCHMARKS)
  add_subdirectory(tests/benchmarks)
endif()
