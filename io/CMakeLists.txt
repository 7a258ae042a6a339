find_package(HDF5 REQUIRED COMPONENTS C HL)
find_package(PNG REQUIRED)
find_package(yaml-cpp REQUIRED)

recon_library(recon_io)
target_link_libraries(recon_io PUBLIC recon_core PRIVATE hdf5::hdf5 hdf5::hdf5_hl PNG::PNG
                      ${YAML_CPP_LIBRARIES})
target_compile_definitions(recon_io PRIVATE RECON_VERSION="${PROJECT_VERSION}")
