# Reconstructs the scan that bowl_phantom.yaml simulates:  recon --config configs/bowl.yaml
input: out/bowl_phantom.h5
output: out/bowl.h5
figure: out/bowl.png
