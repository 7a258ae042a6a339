# The open-UST ring's measurement of a liquid phantom, straight from its authors' files.
# docs/inputs.md says where to get them.  recon --config configs/open_ust.yaml
input:
  emitters: {file: open-ust/example_element_positions.mat, name: element_positions}
  receivers: {file: open-ust/example_element_positions.mat, name: element_positions}
  delay: {file: open-ust/example_delta_tof.mat, name: delta_tof}
  reference: {sound_speed: 1482.459546752}
output: out/open_ust.h5
report: out/open_ust.html
