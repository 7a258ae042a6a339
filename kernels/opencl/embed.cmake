# Writes the OpenCL program as a C++ string: the dialect, then the files that bodies.hpp includes.

set(list_file ${PROJECT_SOURCE_DIR}/kernels/imaging/bodies.hpp)
file(STRINGS ${list_file} parts REGEX "^#include \"kernels/imaging/.*\\.h\"")
list(TRANSFORM parts REPLACE "#include \"(.*)\"" "${PROJECT_SOURCE_DIR}/\\1")
list(PREPEND parts ${CMAKE_CURRENT_LIST_DIR}/dialect.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${list_file} ${parts})

set(program "")
foreach(part ${parts})
  file(READ ${part} text)
  cmake_path(GET part FILENAME name)
  string(APPEND program "#line 1 \"${name}\"\n${text}")
endforeach()
file(CONFIGURE OUTPUT opencl_source.inc CONTENT "R\"opencl(@program@)opencl\"" @ONLY)
