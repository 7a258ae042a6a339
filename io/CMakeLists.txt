find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(ZLIB REQUIRED)
find_package(PNG REQUIRED)
find_package(yaml-cpp REQUIRED)

recon_library(recon_io)
target_link_libraries(recon_io PUBLIC recon_core PRIVATE hdf5::hdf5 hdf5::hdf5_hl PNG::PNG
                      ZLIB::ZLIB Eigen3::Eigen ${YAML_CPP_LIBRARIES})
target_compile_definitions(recon_io PRIVATE RECON_VERSION="${PROJECT_VERSION}")
include(figure/font.cmake)

# optional_library(NAME HEADER LIBRARY...): links them and defines RECON_HAS_NAME if all are found.
# -DRECON_NAME=OFF leaves one out. The libraries' own CMake files would bring in parts that take
# 20 ms to load.
function(optional_library name header)
  option(RECON_${name} "Use ${name} when it is found" ON)
  find_path(${name}_INCLUDE ${header} PATH_SUFFIXES nifti gdcm-3.2 gdcm-3.0)
  set(found ${${name}_INCLUDE})
  foreach(library ${ARGN})
    find_library(${library}_LIBRARY ${library})
    list(APPEND found ${${library}_LIBRARY})
  endforeach()
  if(NOT RECON_${name} OR found MATCHES NOTFOUND)
    message(STATUS "${name}: OFF")
    return()
  endif()
  message(STATUS "${name}: ON")
  list(POP_FRONT found folder)
  target_include_directories(recon_io SYSTEM PUBLIC ${folder})
  target_link_libraries(recon_io PUBLIC ${found})
  target_compile_definitions(recon_io PUBLIC RECON_HAS_${name})
endfunction()

optional_library(MATIO matio.h matio)
optional_library(LZF liblzf/lzf.h lzf)
optional_library(NIFTI nifti2_io.h nifti2)
optional_library(GDCM gdcmWriter.h gdcmDSED gdcmCommon)
