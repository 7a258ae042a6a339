#include "recon/simulation/catalogue.hpp"

#include <numbers>

#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

using Bodies = std::vector<Ellipsoid>;

constexpr Point turned(double degrees) { return {0, 0, degrees * std::numbers::pi / 180}; }

/// Labels: 1 skin, 2 fat, 3 gland, 4 tumour, 5 cyst, 6 small tumour.
Bodies breast() {
  return {
      {{0, 0, 0}, {1, 0.86, 0.66}, {}, 1560, 0.9, 1},
      {{0, 0, 0}, {0.975, 0.835, 0.635}, {}, 1470, 0.4, 2},
      {{-0.08, 0.04, 0}, {0.64, 0.46, 0.42}, turned(20), 1520, 0.8, 3},
      {{0.3, -0.24, 0.04}, {0.42, 0.24, 0.26}, turned(-35), 1520, 0.8, 3},
      {{-0.12, 0.42, -0.04}, {0.2, 0.28, 0.22}, turned(25), 1520, 0.8, 3},
      {{0.2, 0.12, 0.02}, {0.16, 0.12, 0.13}, turned(40), 1565, 1.4, 4},
      {{-0.36, -0.08, -0.02}, {0.11, 0.11, 0.11}, {}, 1545, 0.1, 5},
      {{0.38, -0.32, 0}, {0.06, 0.06, 0.06}, {}, 1570, 1.4, 6},
  };
}

/// The ellipses of Shepp and Logan, IEEE Trans. Nucl. Sci. 21 (1974) 21, given a depth and the
/// speeds of soft tissue. Labels: 1 shell, 2 matrix, 3 ventricles, 4 large and 5 small inclusions.
Bodies shepp_logan() {
  Bodies bodies{
      {{0, 0, 0}, {0.69, 0.92, 0.6}, {}, 1580, 1.2, 1},
      {{0, -0.0184, 0}, {0.6624, 0.874, 0.57}, {}, 1520, 0.5, 2},
      {{0.22, 0, 0}, {0.11, 0.31, 0.22}, turned(-18), 1480, 0.1, 3},
      {{-0.22, 0, 0}, {0.16, 0.41, 0.28}, turned(18), 1480, 0.1, 3},
      {{0, 0.35, 0}, {0.21, 0.25, 0.3}, {}, 1545, 0.8, 4},
      {{0, 0.1, 0}, {0.046, 0.046, 0.046}, {}, 1560, 1, 5},
      {{0, -0.1, 0}, {0.046, 0.046, 0.046}, {}, 1560, 1, 5},
      {{-0.08, -0.605, 0}, {0.046, 0.023, 0.04}, {}, 1560, 1, 5},
      {{0, -0.605, 0}, {0.023, 0.023, 0.023}, {}, 1560, 1, 5},
      {{0.06, -0.605, 0}, {0.023, 0.046, 0.04}, {}, 1560, 1, 5},
  };
  for (Ellipsoid& body : bodies) {
    body.center = 1 / 0.92 * body.center;
    body.radii = 1 / 0.92 * body.radii;
  }
  return bodies;
}

/// Six triangles of balls, each as far from the next as it is wide. Labels: 2 matrix, then 3 to 8
/// from the largest balls to the smallest.
Bodies resolution() {
  Bodies bodies{{{0, 0, 0}, {1, 1, 0.66}, {}, 1510, 0.3, 2}};
  int sector = 0;
  for (const double radius : {0.08, 0.06, 0.045, 0.03, 0.02, 0.015}) {
    const Pose place = Pose::turn(2, sector * std::numbers::pi / 3);
    for (int row = 0; row < (radius > 0.07 ? 2 : 3); ++row) {
      for (int k = 0; k <= row; ++k) {
        const Point center{0.33 + row * 2 * std::numbers::sqrt3 * radius,
                           (4 * k - 2 * row) * radius};
        bodies.push_back({place(center), {radius, radius, radius}, {}, 1560, 1, 3 + sector});
      }
    }
    ++sector;
  }
  return bodies;
}

Bodies water() { return {}; }

struct CatalogueEntry {
  const char* name;
  Bodies (*make)();
};

constexpr CatalogueEntry catalogue[] = {
    {"breast", breast}, {"shepp_logan", shepp_logan}, {"resolution", resolution}, {"none", water}};

}  // namespace

std::vector<std::string> phantom_names() {
  std::vector<std::string> names;
  for (const CatalogueEntry& entry : catalogue) names.emplace_back(entry.name);
  return names;
}

std::vector<Ellipsoid> named_phantom(const std::string& name, Point center, double radius) {
  for (const CatalogueEntry& entry : catalogue) {
    if (name != entry.name) continue;
    Bodies bodies = entry.make();
    for (Ellipsoid& body : bodies) {
      body.center = center + radius * body.center;
      body.radii = radius * body.radii;
    }
    return bodies;
  }
  throw InputError("there is no phantom '{}'", name);
}

}  // namespace recon
