# A-scans of Stride's breast model, from the wave equation. docs/waves.md says where to get it.
#   recon simulate --config configs/stride_phantom.yaml
output: out/stride.h5
array: {shape: ring, elements: 128, radius: 100 mm}
phantom: {map: stride/anastasio2D-TrueModel.h5}
rays: {model: waves}
