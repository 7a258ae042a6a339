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

}  // namespace

Phantom::Phantom(std::vector<Ellipsoid> bodies, double medium_speed)
    : bodies_(std::move(bodies)), medium_speed_(medium_speed) {
  for (const Ellipsoid& body : bodies_) {
    Pose& map = to_unit_ball_.emplace_back();
    for (int axis = 0; axis < 3; ++axis) {
      map.rotation[axis] = 1 / body.radii[axis] * own_axis(body, axis);
    }
  }
}

void Phantom::find_chords(Point from, Point step, std::vector<Chord>& chords) const {
  chords.clear();
  for (std::size_t i = 0; i < bodies_.size(); ++i) {
    const Point p = to_unit_ball_[i](from - bodies_[i].center);
    const Point d = to_unit_ball_[i](step);
    const double discriminant = dot(p, d) * dot(p, d) - dot(d, d) * (dot(p, p) - 1);
    if (discriminant <= 0) continue;
    const double root = std::sqrt(discriminant);
    chords.push_back(
        {(-dot(p, d) - root) / dot(d, d), (root - dot(p, d)) / dot(d, d), &bodies_[i]});
  }
}

Phantom::Integrals Phantom::integrate(Point from, Point to) const {
  thread_local std::vector<Chord> chords;
  find_chords(from, to - from, chords);
  const double length = norm(to - from);
  Integrals sums;
  for (double t = 0; t < 1;) {
    // The topmost body at t holds until it ends or one above it begins.
    const Ellipsoid* top = nullptr;
    double next = 1;
    for (auto chord = chords.rbegin(); chord != chords.rend() && top == nullptr; ++chord) {
      if (chord->leave <= t) continue;
      if (chord->enter <= t) top = chord->body;
      next = std::min(next, top != nullptr ? chord->leave : chord->enter);
    }
    if (top != nullptr) {
      sums.delay += (next - t) * length * (1 / top->sound_speed - 1 / medium_speed_);
      sums.loss += (next - t) * length * 100 * top->attenuation;
    }
    t = next;
  }
  return sums;
}

Truth Phantom::sample(Axes axes) const {
  const Extent size = axes.size();
  std::vector speed = large_vector(volume(size), float(medium_speed_));
  std::vector attenuation = large_vector<float>(attenuates() ? volume(size) : 0);
  Truth truth{{std::move(axes)}, large_vector<std::uint16_t>(volume(size))};
  const auto& centres = truth.maps.axes.centres;
#pragma omp parallel for schedule(guided)
  for (Index row = 0; row < Index{size.y} * size.z; ++row) {
    std::vector<Chord> chords;
    find_chords({0, centres[1][row % size.y], centres[2][row / size.y]}, {1, 0, 0}, chords);
    for (const Chord& chord : chords) {
      Index x = std::ranges::upper_bound(centres[0], chord.enter) - centres[0].begin();
      for (; x < size.x && centres[0][x] < chord.leave; ++x) {
        const Index at = row * size.x + x;
        speed[at] = float(chord.body->sound_speed);
        if (!attenuation.empty()) attenuation[at] = float(chord.body->attenuation);
        truth.labels[at] = chord.body->label;
      }
    }
  }
  truth.maps.add(sound_speed_field(medium_speed_, std::move(speed)));
  truth.maps.add(attenuation_field(std::move(attenuation)));
  return truth;
}

Box Phantom::bounds() const {
  Box box;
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

bool Phantom::attenuates() const {
  return std::ranges::any_of(bodies_, [](const Ellipsoid& body) { return body.attenuation != 0; });
}

}  // namespace recon
