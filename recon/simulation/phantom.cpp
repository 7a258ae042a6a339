#include "recon/simulation/phantom.hpp"

#include <algorithm>

#include "kernels/runtime/large_vector.hpp"

namespace recon {
namespace {

/// The direction of one of the body's own axes.
Point own_axis(const Ellipsoid& body, int axis) {
  Point direction;
  direction.at(axis) = 1;
  for (int about = 0; about < 3; ++about)
    direction = Pose::turn(about, body.angles[about])(direction);
  return direction;
}

/// Where a line is inside a body.
struct Chord {
  double enter;
  double leave;
  const Tissue* tissue;
};

}  // namespace

Phantom::Phantom(std::vector<Ellipsoid> bodies, const Material& around, std::optional<VoxelMap> map)
    : bodies_(std::move(bodies)), around_(around), map_(std::move(map)) {
  for (const Ellipsoid& body : bodies_) {
    Pose& to_ball = to_unit_ball_.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      to_ball.rotation[axis] = 1 / body.radii[axis] * own_axis(body, axis);
    }
    tissues_.push_back(
        {{body.sound_speed, body.attenuation, body.density.value_or(around.density)}, body.label});
  }
}

template <class Visit>
void Phantom::walk(Point from, Point step, const Visit& visit) const {
  thread_local std::vector<Chord> chords;
  chords.clear();
  for (std::size_t i = 0; i < bodies_.size(); ++i) {
    const Point p = to_unit_ball_[i](from - bodies_[i].center);
    const Point d = to_unit_ball_[i](step);
    const double discriminant = dot(p, d) * dot(p, d) - dot(d, d) * (dot(p, p) - 1);
    if (discriminant <= 0) continue;
    const double root = std::sqrt(discriminant);
    chords.push_back(
        {(-dot(p, d) - root) / dot(d, d), (root - dot(p, d)) / dot(d, d), &tissues_[i]});
  }
  for (double t = 0; t < 1;) {
    // The topmost body at t holds until it ends or one above it begins.
    const Tissue* top = nullptr;
    double next = 1;
    for (auto chord = chords.rbegin(); chord != chords.rend() && top == nullptr; ++chord) {
      if (chord->leave <= t) continue;
      if (chord->enter <= t) top = chord->tissue;
      next = std::min(next, top != nullptr ? chord->leave : chord->enter);
    }
    if (top == nullptr && map_) {
      map_->walk(from, step, t, next, visit);
    } else {
      visit(next, top != nullptr ? *top : Tissue{around_});
    }
    t = next;
  }
}

Phantom::Integrals Phantom::integrate(Point from, Point to) const {
  const double length = norm(to - from);
  const double medium_slowness = 1 / around_.sound_speed;
  Integrals sums;
  double start = 0;
  walk(from, to - from, [&](double end, const Tissue& tissue) {
    sums.delay += (end - start) * length * (1 / tissue.material.sound_speed - medium_slowness);
    sums.loss += (end - start) * length * 100 * tissue.material.attenuation;
    start = end;
  });
  return sums;
}

void Phantom::cross(Point from, Point to, std::vector<Stretch>& stretches) const {
  stretches.clear();
  walk(from, to - from, [&](double end, const Tissue& tissue) {
    if (stretches.empty() || stretches.back().material != tissue.material)
      stretches.push_back({end, tissue.material});
    stretches.back().end = end;
  });
}

Truth Phantom::sample(Axes axes) const {
  const Extent size = axes.size();
  std::vector speed = large_vector<float>(volume(size));
  std::vector attenuation = large_vector<float>(attenuates() ? volume(size) : 0);
  std::vector density = large_vector<float>(varies_in_density() ? volume(size) : 0);
  Truth truth{{std::move(axes)}, large_vector<std::uint16_t>(volume(size))};
  const auto& centres = truth.maps.axes.centres;
  // The line runs on past the last point, so that every point lies before the end of some part.
  const double first = centres[0].front();
  const double length = 2 * (centres[0].back() - first) + 1e-9;
#pragma omp parallel for schedule(guided)
  for (Index row = 0; row < Index{size.y} * size.z; ++row) {
    int x = 0;
    walk({first, centres[1][row % size.y], centres[2][row / size.y]}, {length},
         [&](double end, const Tissue& tissue) {
           for (; x < size.x && centres[0][x] - first < end * length; ++x) {
             const Index at = row * size.x + x;
             speed[at] = float(tissue.material.sound_speed);
             if (!attenuation.empty()) attenuation[at] = float(tissue.material.attenuation);
             if (!density.empty()) density[at] = float(tissue.material.density);
             truth.labels[at] = tissue.label;
           }
         });
  }
  truth.maps.add(sound_speed_field(around_.sound_speed, std::move(speed)));
  truth.maps.add(attenuation_field(std::move(attenuation)));
  truth.maps.add(density_field(around_.density, std::move(density)));
  return truth;
}

Box Phantom::bounds() const {
  Box box = map_ ? map_->bounds() : Box{};
  for (const Ellipsoid& body : bodies_) {
    Point squares;
    for (int axis = 0; axis < 3; ++axis) {
      const Point arm = body.radii[axis] * own_axis(body, axis);
      squares = squares + arm * arm;
    }
    const Point reach{std::sqrt(squares.x), std::sqrt(squares.y), std::sqrt(squares.z)};
    box.include(body.center - reach);
    box.include(body.center + reach);
  }
  return box;
}

double Phantom::slowest() const {
  double slowest = map_ ? map_->slowest() : around_.sound_speed;
  for (const auto& [material, label] : tissues_) {
    if (!material.is_gas_in(around_)) slowest = std::min(slowest, material.sound_speed);
  }
  return slowest;
}

bool Phantom::attenuates() const {
  return (map_ && map_->attenuates()) || std::ranges::any_of(tissues_, [](const Tissue& one) {
           return one.material.attenuation != 0;
         });
}

bool Phantom::varies_in_density() const {
  return (map_ && map_->varies_in_density()) ||
         std::ranges::any_of(
             tissues_, [&](const Tissue& one) { return one.material.density != around_.density; });
}

Box with_ends(Box box, const Box& limits) {
  for (int axis = 0; axis < 3; ++axis) {
    if (box.low[axis] == -HUGE_VAL) box.low.at(axis) = limits.low[axis];
    if (box.high[axis] == HUGE_VAL) box.high.at(axis) = limits.high[axis];
  }
  return box;
}

}  // namespace recon
