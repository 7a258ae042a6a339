#pragma once

#include "recon/geometry/scan_geometry.hpp"

namespace recon {

/// Elements that both send and receive, anticlockwise from the x axis.
ScanGeometry ring_array(int elements, double radius);

/// Such rings one above the other, centred on z = 0, from the bottom up.
ScanGeometry multi_row_array(int elements, double radius, int rows, double row_step);

/// Elements along the x axis, centred on the origin, that both send and receive.
ScanGeometry linear_array(int elements, double pitch);

/// A line of emitters at y = −distance/2 that faces one of receivers at y = distance/2.
ScanGeometry opposed_array(int elements, double pitch, double distance);

/// Two golden-angle spirals over the half of a sphere around the origin that lies below z = 0.
ScanGeometry bowl_array(int emitters, int receivers, double radius);

/// The pairs whose receiver lies in an arc of `fan` radians opposite the emitter, as seen from the
/// origin.
std::vector<Pair> facing_pairs(const ScanGeometry& array, double fan);

/// Each pose is turned about z and lifted by one step more than the one before.
std::vector<Pose> screw_poses(int count, double turn, double lift);

}  // namespace recon
