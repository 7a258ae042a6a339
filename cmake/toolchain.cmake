# Compilers and flags shared by every target.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_COMPILE_WARNING_AS_ERROR ${RECON_WERROR})
# Otherwise the run path ends in an empty entry, which loads libraries from the current folder, and
# an installed program no longer finds those outside the system's folders.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let checkouts share entries. The sloppiness admits precompiled headers, and the
  # inode cache saves hashing them for every unit.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1
      CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_INODECACHE=1 ${CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>)
endif()

set(RECON_HAS_CUDA OFF)
if(RECON_CUDA)
  # From a minimum of 3.25, Debian 12's CMake insists on nvToolsExt, which CUDA 12.9 dropped.
  set(CMAKE_MINIMUM_REQUIRED_VERSION 3.24)
  find_package(CUDAToolkit 12 QUIET) # the first release that compiles C++20
  if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
    set(RECON_HAS_CUDA ON)
    set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE} CACHE FILEPATH "CUDA compiler")
    # Machine code for Hopper, and PTX that the driver compiles once for any other GPU from Turing on.
    set(CMAKE_CUDA_ARCHITECTURES "75-virtual;90" CACHE STRING "CUDA architectures")
    if(RECON_ALL_GPUS)
      # A driver older than the toolkit cannot compile its PTX, so packages do not rely on that.
      execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known
                      COMMAND_ERROR_IS_FATAL ANY)
      string(REGEX MATCHALL "[0-9]+" known ${known})
      list(FILTER known INCLUDE REGEX "^(75|80|86|89|90|100|120)$")
      list(TRANSFORM known APPEND -real)
      set(CMAKE_CUDA_ARCHITECTURES 75-virtual ${known})
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    enable_language(CUDA)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # Debian 12's CMake does not know it
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  endif()
endif()
message(STATUS "CUDA back end: ${RECON_HAS_CUDA}")
if(RECON_CUDA AND NOT RECON_HAS_CUDA)
  message(NOTICE "Building without CUDA: found no nvcc of release 12 or later")
endif()

# The two -fno flags let loops with sqrt, floor and comparisons vectorise; they change no result.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<COMPILE_LANGUAGE:CXX>:-fno-math-errno;-fno-trapping-math;-fno-semantic-interposition>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")

# fmt 9 turns constexpr off under nvcc, and then fails to compile as C++20.
add_compile_definitions("$<$<COMPILE_LANGUAGE:CUDA>:FMT_USE_CONSTEXPR=1;FMT_CONSTEVAL=>")

if(RECON_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

# recon_library(NAME): a static library of the C++ sources in and below the current folder.
function(recon_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${name} STATIC ${sources})
  recon_share_precompiled(${name})
endfunction()
