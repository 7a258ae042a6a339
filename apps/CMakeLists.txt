find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(recon ${sources})
target_link_libraries(recon PRIVATE recon_io CLI11::CLI11)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # Linked statically, OpenMP starts after short_spin.cpp has run.
  target_link_options(recon PRIVATE LINKER:--whole-archive,-l:libgomp.a,--no-whole-archive,--as-needed)
endif()
