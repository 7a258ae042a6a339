find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
if(NOT RECON_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "/kernels/cuda/")
endif()
add_library(recon_kernels STATIC ${sources})
target_include_directories(recon_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(recon_kernels PUBLIC fmt::fmt OpenMP::OpenMP_CXX)
target_compile_definitions(recon_kernels PUBLIC RECON_HAS_CUDA=$<BOOL:${RECON_HAS_CUDA}>)

if(RECON_HAS_CUDA)
  target_link_libraries(recon_kernels PRIVATE CUDA::cudart_static CUDA::cusparse)
  set_source_files_properties(primitives.cpp PROPERTIES LANGUAGE CUDA)
else()
  set_source_files_properties(primitives.cpp PROPERTIES COMPILE_DEFINITIONS
                              THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
endif()
