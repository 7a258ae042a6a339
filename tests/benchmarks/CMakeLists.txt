# One program per *_bench.cpp, named after it.
find_package(Eigen3 3.4 REQUIRED NO_MODULE)

add_custom_target(benchmarks)
file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
foreach(source ${sources})
  cmake_path(GET source STEM name)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE recon_io Eigen3::Eigen ${CMAKE_DL_LIBS})
  add_dependencies(benchmarks ${name})
endforeach()

if(RECON_HAS_CUDA)
  target_link_libraries(rays_bench PRIVATE CUDA::cudart_static)
  target_sources(solver_bench PRIVATE plain_primal_dual.cu)
endif()

if(RECON_HAS_CUDA AND TARGET CUDA::nppif)
  add_executable(imaging_gpu_peers EXCLUDE_FROM_ALL imaging_gpu_peers.cu)
  target_link_libraries(imaging_gpu_peers PRIVATE recon_kernels CUDA::nppif CUDA::cudart_static)
  target_compile_options(imaging_gpu_peers PRIVATE --diag-suppress=177) # the unused kernels
  # NPP's folder holds another OpenCL loader, which CMake would warn of. This program uses neither.
  set_target_properties(imaging_gpu_peers PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF
                        INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
  add_dependencies(benchmarks imaging_gpu_peers)
endif()
