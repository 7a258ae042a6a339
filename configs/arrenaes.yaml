# Radar times between two boreholes at Arrenæs, with a row for each ray.
# docs/inputs.md says where to get the file.  recon --config configs/arrenaes.yaml
input:
  file: arrenaes/AM13_data.mat
  emitters: S
  receivers: R
  tof: {name: d_obs, units: ns}
  sigma: {name: d_std, units: ns}
output: out/arrenaes.h5
report: out/arrenaes.html
