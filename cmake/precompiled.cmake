# Precompiled headers. They hold only outside headers, so an edit never rebuilds them. clang-tidy
# reads each unit without them, and so still finds a missing include.

option(RECON_PRECOMPILE "Precompile the standard library's headers" ON)

set(recon_common_headers
    <algorithm> <array> <atomic> <bit> <charconv> <chrono> <cmath> <complex> <cstdint> <cstring>
    <filesystem> <fstream> <functional> <limits> <map> <memory> <mutex> <numbers> <numeric>
    <optional> <random> <set> <span> <sstream> <string> <thread> <vector> <fmt/format.h>)

# recon_precompile(TARGET [HEADER...]): gives it the common headers and these.
function(recon_precompile target)
  if(NOT RECON_PRECOMPILE)
    return()
  endif()
  set(headers ${recon_common_headers} ${ARGN})
  list(TRANSFORM headers REPLACE "^<(.*)>$" "$<$<COMPILE_LANGUAGE:CXX>:<\\1$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
endfunction()

# recon_share_precompiled(TARGET): gives it the one copy of the common headers.
function(recon_share_precompiled target)
  if(NOT RECON_PRECOMPILE)
    return()
  endif()
  target_precompile_headers(${target} REUSE_FROM recon_precompiled)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fPIC>) # as they were compiled
endfunction()

if(RECON_PRECOMPILE)
  find_package(fmt REQUIRED)
  find_package(OpenMP REQUIRED COMPONENTS CXX)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(recon_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
  target_link_libraries(recon_precompiled PRIVATE fmt::fmt OpenMP::OpenMP_CXX)
  recon_precompile(recon_precompiled)
endif()
