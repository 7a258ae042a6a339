// Lengths are in units of the phantom's radius, and positions are from its centre.

#include "recon/simulation/anatomy.hpp"

#include "kernels/geometry/interpolate.hpp"
#include "recon/core/random.hpp"

namespace recon {
namespace {

using std::numbers::pi;

constexpr double skin_thickness = 0.03;

double between(Random& random, double low, double high) {
  return low + (high - low) * random.uniform();
}

Point polar(double radius, double angle) {
  return {radius * std::cos(angle), radius * std::sin(angle)};
}

/// A smooth random function of about ±1 with features of one size: value noise on a cubic lattice.
class Texture {
 public:
  Texture(Random& random, double size) : size_(size) {
    for (float& value : values_) value = float(between(random, -1.5, 1.5));
  }

  double operator()(Point point) const {
    // Turned, so that the lattice's planes line up with no scan's.
    const Point turned{0.8 * point.x + 0.6 * point.y,
                       -0.48 * point.x + 0.64 * point.y + 0.6 * point.z,
                       0.36 * point.x - 0.48 * point.y + 0.8 * point.z};
    Extent cell;
    Place eased;
    for (int axis = 0; axis < 3; ++axis) {
      const double whole = std::floor(turned[axis] / size_);
      const double part = turned[axis] / size_ - whole;
      cell.at(axis) = int(whole);
      eased.at(axis) = float(part * part * (3 - 2 * part));
    }
    return interpolate(
               eased, {2, 2, 2},
               [&](Extent corner) {
                 const Extent at = cell + corner;
                 return values_[((at.z & mask) * side + (at.y & mask)) * side + (at.x & mask)];
               })
        .value;
  }

 private:
  static constexpr int side = 32;
  static constexpr int mask = side - 1;
  double size_;
  std::vector<float> values_ = std::vector<float>(side * side * side);
};

/// The walls between the cells of a Voronoi diagram.
class Septa {
 public:
  /// `height` is the half-height of the seeds' box; with 0 the cells are columns along z.
  Septa(Random& random, int cells, double height) : seeds_(cells) {
    for (Point& seed : seeds_)
      seed = {between(random, -1, 1), between(random, -1, 1), between(random, -height, height)};
  }

  /// To the wall between the two nearest cells.
  [[nodiscard]] double distance(Point point) const {
    std::pair<double, Point> nearest{HUGE_VAL, {}};
    std::pair<double, Point> second = nearest;
    for (const Point seed : seeds_) {
      const double square = dot(point - seed, point - seed);
      if (square < second.first) second = {square, seed};
      if (second.first < nearest.first) std::swap(nearest, second);
    }
    return (second.first - nearest.first) / (2 * norm(second.second - nearest.second));
  }

 private:
  std::vector<Point> seeds_;
};

/// A lumpy circle that stays within the unit one.
class Outline {
 public:
  explicit Outline(Random& random) {
    for (auto& [depth, phase] : harmonics_) {
      depth = between(random, 0.015, 0.04);
      phase = between(random, 0, 2 * pi);
    }
  }

  /// A point's distance from the axis, over the outline's in its direction.
  [[nodiscard]] double relative_radius(Point point) const {
    const double angle = std::atan2(point.y, point.x);
    double radius = 1;
    for (int order = 2; const auto& [depth, phase] : harmonics_)
      radius -= depth * (1 + std::cos(order++ * angle + phase));
    return std::hypot(point.x, point.y) / radius;
  }

 private:
  std::array<std::pair<double, double>, 2> harmonics_;
};

struct Inclusion {
  Point center;
  double radius;
  int label;
};

/// Lobes of gland in fat, which Cooper's ligaments divide; three tumours and two cysts.
class Breast {
 public:
  enum Label { skin = 1, fat, gland, tumour, cyst, ligament };
  static constexpr double half_height = 0.8;

  static TissueTable tissues() {
    return {{skin, tissue::skin},     {fat, tissue::fat},   {gland, tissue::gland},
            {tumour, tissue::tumour}, {cyst, tissue::cyst}, {ligament, tissue::ligament}};
  }

  explicit Breast(Random random)
      : outline_(random),
        lobes_(random, 0.22),
        lobules_(random, 0.06),
        ligaments_(random, 160, half_height),
        glandularity_(between(random, 0.7, 1.3)) {
    const double first = between(random, 0, 2 * pi);
    for (const auto& [radius, label] :
         {std::pair{0.1, tumour}, {0.08, cyst}, {0.055, tumour}, {0.03, cyst}, {0.03, tumour}}) {
      const double angle = first + 2 * pi / 5 * double(lesions_.size());
      lesions_.push_back({polar(between(random, 0.25, 0.6), angle), radius, label});
    }
  }

  int operator()(Point point) const {
    const double out = std::hypot(outline_.relative_radius(point), point.z / half_height);
    if (out > 1 - skin_thickness) return out > 1 ? 0 : skin;
    const double fine = lobules_(point);
    for (const auto& [center, radius, label] : lesions_) {
      // A cyst is smooth, and a tumour is not.
      if (norm(point - center) < radius * (label == tumour ? 1 + 0.2 * fine : 1)) return label;
    }
    const double coarse = lobes_(point);
    if (out < 0.88 && coarse + 0.45 * fine + glandularity_ > 2.6 * out * out) return gland;
    return ligaments_.distance(point + 0.04 * Point{coarse, -coarse}) < 0.007 ? ligament : fat;
  }

 private:
  Outline outline_;
  Texture lobes_;
  Texture lobules_;
  Septa ligaments_;
  double glandularity_;
  std::vector<Inclusion> lesions_;
};

/// Along z: muscles that fat surrounds and divides, a hollow bone, two vessels and a tumour.
class Limb {
 public:
  enum Label { skin = 1, fat, muscle, tumour, blood, bone, marrow };
  static constexpr double half_height = 1;

  static TissueTable tissues() {
    return {{skin, tissue::skin},     {fat, tissue::fat},     {muscle, tissue::muscle},
            {tumour, tissue::tumour}, {blood, tissue::blood}, {bone, tissue::bone},
            {marrow, tissue::marrow}};
  }

  explicit Limb(Random random)
      : outline_(random),
        shaft_(random),
        bulges_(random, 0.35),
        muscles_(random, 14, 0),
        fat_thickness_(between(random, 0.1, 0.2)) {
    const double angle = between(random, 0, 2 * pi);
    bone_ = {polar(between(random, 0.1, 0.25), angle), between(random, 0.22, 0.28), bone};
    vessels_ = {{{polar(0.45, angle + 2.1), 0.06, blood}, {polar(0.5, angle + 2.45), 0.04, blood}}};
    tumour_ = {polar(between(random, 0.4, 0.5), angle + 4.2), 0.09, tumour};
  }

  int operator()(Point point) const {
    const double out = outline_.relative_radius(point);
    if (out > 1 || std::abs(point.z) > half_height) return 0;
    if (out > 1 - skin_thickness) return skin;
    const Point across{point.x, point.y};
    if (const double part = shaft_.relative_radius(across - bone_.center) / bone_.radius; part < 1)
      return part < 0.6 ? marrow : bone;
    for (const Inclusion& vessel : vessels_) {
      if (norm(across - vessel.center) < vessel.radius) return blood;
    }
    if (norm(point - tumour_.center) < tumour_.radius) return tumour;
    const double bulge = 0.03 * bulges_({point.x, point.y, point.z / 4});
    const bool between_muscles = muscles_.distance(across + Point{bulge, bulge}) < 0.012;
    return between_muscles || out + bulge > 1 - fat_thickness_ ? fat : muscle;
  }

 private:
  Outline outline_;
  Outline shaft_;
  Texture bulges_;
  Septa muscles_;
  double fat_thickness_;
  Inclusion bone_{};
  std::array<Inclusion, 2> vessels_{};
  Inclusion tumour_{};
};

template <class Model>
Truth sample_model(const Anatomy& anatomy, Axes axes, const Material& around) {
  const Model model(Random(anatomy.seed, 0));
  const Extent size = axes.size();
  std::vector<std::uint16_t> labels(volume(size));
#pragma omp parallel for schedule(dynamic, 16)
  for (Index row = 0; row < Index{size.y} * size.z; ++row) {
    for (int x = 0; x < size.x; ++x) {
      const Point point{axes.centres[0][x], axes.centres[1][row % size.y],
                        axes.centres[2][row / size.y]};
      labels[row * size.x + x] = model(1 / anatomy.radius * (point - anatomy.center));
    }
  }
  return painted(std::move(axes), std::move(labels), Model::tissues(), around);
}

}  // namespace

std::vector<std::string> anatomy_names() { return {"anatomical_breast", "limb"}; }

Box Anatomy::bounds() const {
  const Point half = radius * Point{1, 1, kind == "limb" ? Limb::half_height : Breast::half_height};
  return {center - half, center + half};
}

Truth Anatomy::sample(Axes axes, const Material& around) const {
  return kind == "limb" ? sample_model<Limb>(*this, std::move(axes), around)
                        : sample_model<Breast>(*this, std::move(axes), around);
}

}  // namespace recon
