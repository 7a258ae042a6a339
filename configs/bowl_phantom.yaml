# A breast-like phantom in a bowl that turns once:  recon simulate --config configs/bowl_phantom.yaml
output: out/bowl_phantom.h5
array:
  shape: bowl
  emitters: 256
  receivers: 768
  radius: 130 mm
  poses: {count: 2, turn: 20 deg, lift: 5 mm}
phantom: {kind: breast}
noise: {time: 20 ns, loss: 0.2 dB, outliers: 0.01, seed: 1}
