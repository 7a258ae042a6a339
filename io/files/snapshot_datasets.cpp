#include "io/files/snapshot_datasets.hpp"

#include "io/files/map_datasets.hpp"

namespace recon {

void write_snapshots(const hdf5::File& file, const Snapshots& snapshots) {
  const MapWriter axes(file, "/snapshots/", snapshots.axes);
  hdf5::Shape shape = snapshots.axes.shape();
  shape.insert(shape.begin(), std::ssize(snapshots.times));
  file.write("/snapshots/time", snapshots.times, {shape[0]}).set_attribute("units", "s");
  file.write("/snapshots/pressure", snapshots.pressure, shape)
      .set_attribute("emitter", snapshots.emitter);
}

}  // namespace recon
