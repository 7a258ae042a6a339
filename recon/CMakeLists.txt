find_package(Eigen3 3.4 REQUIRED NO_MODULE)

recon_library(recon_core)
target_link_libraries(recon_core PUBLIC recon_imaging PRIVATE Eigen3::Eigen)
