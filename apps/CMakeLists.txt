find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(recon ${sources})
target_link_libraries(recon PRIVATE recon_io CLI11::CLI11)
