# A-scans of a breast phantom, from a scanner with the usual faults:
#   recon simulate --config configs/signals_phantom.yaml
output: out/signals.h5
array: {shape: ring, elements: 128, radius: 75 mm}
frequency: 1.5 MHz
signals:
  noise: 10
  temperature: 30.5
  water_shot_temperature: 30
  faults:
    dead: [17]
    reversed: [5, 40]
    gain: 0.2
    delay: 80 ns
    displacement: 0.2 mm
    offset: 40
    crosstalk: 2000
