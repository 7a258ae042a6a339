# A breast-like phantom in a ring:  recon simulate --config configs/phantom.yaml
output: out/phantom.h5
array: {shape: ring, elements: 256, radius: 110 mm}
phantom: {kind: breast}
noise: {time: 20 ns, loss: 0.2 dB, outliers: 0.01, seed: 1}
