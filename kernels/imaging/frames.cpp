#include "kernels/imaging/frames.hpp"

#include <array>

namespace recon {
namespace {

void require_same_device(Device a, Device b) {
  if (a != b) {
    throw InputError("the arrays are on {} and {}: copy them to one device", to_string(a),
                     to_string(b));
  }
}

}  // namespace

std::string to_string(PixelType type) {
  return std::array{"uint8", "uint16", "int16", "float32"}.at(static_cast<int>(type));
}

std::string to_string(FrameShape shape) {
  return fmt::format("{} frame{} of {}×{}", shape.frames, shape.frames == 1 ? "" : "s",
                     shape.columns, shape.rows);
}

void require_room(Device device, Index size, Device wanted, FrameShape shape) {
  require_same_device(wanted, device);
  if (shape.frames < 0 || shape.rows < 0 || shape.columns < 0 || size < shape.size()) {
    throw InputError("an array of {} values cannot hold {}", size, to_string(shape));
  }
}

void require_alike(const Frames& a, const Frames& b) {
  require_same_device(a.device, b.device);
  if (a.shape != b.shape) {
    throw InputError("the images differ in size: {} against {}", to_string(a.shape),
                     to_string(b.shape));
  }
}

}  // namespace recon
