# The classic pipeline on the scan that phantom.yaml simulates: Bresenham rays in a stored sparse
# matrix, multiplied by cuSPARSE on a GPU.  recon --config configs/classic.yaml
input: out/phantom.h5
output: out/classic.h5
figure: out/classic.png
rays: {model: bresenham, storage: matrix}
solver: {method: lsqr}
