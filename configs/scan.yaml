# Reconstructs the scan that phantom.yaml simulates:  recon --config configs/scan.yaml
input: out/phantom.h5
output: out/result.h5
figure: out/result.png
