find_package(fmt REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(OpenCL QUIET)
find_path(OPENCL_HPP_DIR CL/opencl.hpp HINTS ${OpenCL_INCLUDE_DIRS})
set(RECON_HAS_OPENCL OFF)
if(OpenCL_FOUND AND OPENCL_HPP_DIR)
  set(RECON_HAS_OPENCL ON)
endif()
message(STATUS "OpenCL back end: ${RECON_HAS_OPENCL}")

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
if(NOT RECON_HAS_CUDA)
  list(FILTER sources EXCLUDE REGEX "/kernels/cuda/")
endif()
if(NOT RECON_HAS_OPENCL)
  list(FILTER sources EXCLUDE REGEX "/kernels/opencl/")
endif()
add_library(recon_kernels STATIC ${sources})
recon_share_precompiled(recon_kernels)
target_include_directories(recon_kernels PUBLIC ${PROJECT_SOURCE_DIR}
                           PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(recon_kernels PUBLIC fmt::fmt OpenMP::OpenMP_CXX)
target_compile_definitions(recon_kernels PUBLIC RECON_HAS_CUDA=$<BOOL:${RECON_HAS_CUDA}>)

if(RECON_HAS_CUDA)
  target_link_libraries(recon_kernels PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  set_source_files_properties(cuda/cusparse.cpp PROPERTIES COMPILE_DEFINITIONS
                              RECON_CUDA_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
  set_source_files_properties(runtime/primitives.cpp PROPERTIES LANGUAGE CUDA)
  file(GLOB includes CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} solvers/*.hpp)
  list(TRANSFORM includes REPLACE ".+" "#include \"\\0\"\n")
  string(JOIN "" includes ${includes})
  file(CONFIGURE OUTPUT solver_headers.hpp CONTENT "${includes}")
else()
  set_source_files_properties(runtime/primitives.cpp PROPERTIES COMPILE_DEFINITIONS
                              THRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP)
  if(RECON_SANITIZE) # Thrust 1.17 dispatches on references that it binds to null
    set_source_files_properties(runtime/primitives.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=null)
  endif()
endif()

if(RECON_SANITIZE) # tracking the scope of every temporary Pack would make steps four times as slow
  set_source_files_properties(waves/step.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS -fno-sanitize-address-use-after-scope)
endif()

target_compile_definitions(recon_kernels PRIVATE RECON_HAS_OPENCL=$<BOOL:${RECON_HAS_OPENCL}>)
if(RECON_HAS_OPENCL)
  include(opencl/embed.cmake)
  target_include_directories(recon_kernels SYSTEM PRIVATE ${OPENCL_HPP_DIR})
  target_link_libraries(recon_kernels PRIVATE OpenCL::OpenCL)
endif()
