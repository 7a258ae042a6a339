# Reconstructs and scores the scan that stride_phantom.yaml simulates:
#   recon --config configs/stride.yaml
input: out/stride.h5
output: out/stride_result.h5
figure: out/stride_result.png
