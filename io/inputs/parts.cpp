#include "io/inputs/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

constexpr PartKind kinds[] = {
    {"emitters", Quantity::length, PartForm::array, true},
    {"receivers", Quantity::length, PartForm::array, true},
    {"poses", Quantity::length, PartForm::array, true},
    {"slice_z", Quantity::length, PartForm::list, true},
    {"nominal.emitters", Quantity::length},
    {"nominal.receivers", Quantity::length},
    {"pairs", Quantity::plain},
    {"tof", Quantity::time},
    {"delay", Quantity::time},
    {"sigma", Quantity::time},
    {"loss", Quantity::loss},
    {"signals", Quantity::plain},
    {"time", Quantity::time},
    {"excitation", Quantity::plain},
    {"temperature", Quantity::temperature, PartForm::scalar},
    {"reference.tof", Quantity::time},
    {"reference.signals", Quantity::plain},
    {"reference.sound_speed", Quantity::speed, PartForm::scalar},
    {"reference.temperature", Quantity::temperature, PartForm::scalar},
    {"truth.x", Quantity::length},
    {"truth.y", Quantity::length},
    {"truth.z", Quantity::length},
    {"truth.sound_speed", Quantity::speed},
    {"truth.attenuation", Quantity::attenuation},
    {"truth.labels", Quantity::plain},
};

/// Whether `names` lists the arrangement's axes in their order, perhaps among some of length 1.
bool is_named(const Arrangement& order, std::vector<std::string> names) {
  std::erase_if(names, [&](auto& name) { return std::ranges::count(order.names, name) == 0; });
  return names == order.names;
}

std::string list_of(const std::vector<Arrangement>& orders) {
  std::vector<std::string> lists;
  lists.reserve(orders.size());
  for (const Arrangement& order : orders) {
    lists.push_back(fmt::format("[{}]", fmt::join(order.names, ", ")));
  }
  return fmt::format("{}", fmt::join(lists, " or "));
}

/// Such as "tof: NAME" or "truth: {x: NAME}".
std::string as_entry(const std::string& key) {
  const std::size_t dot = key.find('.');
  if (dot == std::string::npos) return key + ": NAME";
  return fmt::format("{}: {{{}: NAME}}", key.substr(0, dot), key.substr(dot + 1));
}

[[noreturn]] void refuse_ambiguity(const Part& part, const std::vector<Arrangement>& orders) {
  throw InputError(
      "{} has the shape {}, which does not tell its axes apart; set input.{}.axes to {}",
      part.where(), hdf5::to_string(shown_shape(*part.array)), part.key, list_of(orders));
}

}  // namespace

std::string Part::units() const {
  const hdf5::Dataset* const dataset = array->dataset();
  if (!notes.units.empty() || dataset == nullptr) return notes.units;
  return dataset->text_attribute("units").value_or("");
}

Unit Part::unit(Quantity quantity) const {
  if (const auto found = find_unit(quantity, units())) return *found;
  throw InputError("{} has the units '{}'; use one of {}", where(), units(), unit_names(quantity));
}

std::optional<double> Part::number(const std::string& name) const {
  if (notes.numbers.contains(name)) return notes.numbers.at(name);
  const hdf5::Dataset* const dataset = array->dataset();
  return dataset != nullptr ? dataset->number_attribute(name) : std::nullopt;
}

std::vector<Arrangement> Part::candidates(const std::vector<Axis>& axes) const {
  std::vector<Arrangement> orders = arrangements(*array, axes);
  std::erase_if(orders, [&](const Arrangement& order) {
    return notes.axes.empty() ? native && !order.as_listed : !is_named(order, notes.axes);
  });
  return orders;
}

Arrangement Part::arrange(const std::vector<Axis>& axes, const char* why) const {
  std::vector<Arrangement> orders = candidates(axes);
  if (orders.size() > 1 && !orders[0].as_listed) refuse_ambiguity(*this, orders);
  if (!orders.empty()) return orders[0];

  orders = arrangements(*array, axes);
  std::string cure = "make them agree";
  if (axes.back().name == "receiver" && !arrangements(*array, {{"pair"}}).empty())
    cure += ", or list the emitter and the receiver of each value in input.pairs";
  if (!orders.empty())
    cure = fmt::format("transpose it, or set input.{}.axes to {}", key, list_of(orders));
  const std::string listed =
      notes.axes.empty() ? "" : fmt::format(" as [{}]", fmt::join(notes.axes, ", "));
  throw InputError("{} has the shape {}{}, but {} {}; {}", where(),
                   hdf5::to_string(shown_shape(*array)), listed, why, to_string(axes), cure);
}

Arrangement Part::arrange_table(const std::vector<Axis>& axes, const char* why) const {
  const std::vector<Arrangement> orders = candidates(axes);
  if (orders.size() > 1 && !native) refuse_ambiguity(*this, orders);
  return arrange(axes, why);
}

std::vector<double> Part::read_list(Quantity quantity) const {
  if (const auto orders = arrangements(*array, {{"value"}}); !orders.empty()) {
    std::vector<double> values = read<double>(orders[0], quantity);
    if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); }))
      return values;
  }
  throw InputError("{} must be a list of finite numbers", where());
}

void Parts::set(const std::string& key, Part part) {
  part.key = key;
  parts_.insert_or_assign(key, std::move(part));
}

const Part* Parts::find(const std::string& key) const {
  const auto found = parts_.find(key);
  return found == parts_.end() ? nullptr : &found->second;
}

const Part& Parts::require(const std::string& key) const {
  if (const Part* const part = find(key)) return *part;
  const auto* const kind = std::ranges::find_if(kinds, [&](auto& one) { return one.key == key; });
  if (kind == std::end(kinds)) throw InputError("{}: /{} is missing{}", name, key, contents);
  throw InputError(
      "{}: {} is missing; add it, or say where it is with input.{}, as in `input: {{file: FILE, "
      "{}}}`{}",
      name, kind->dataset(), key, as_entry(key), contents);
}

std::optional<double> Parts::read_scalar(const std::string& key, Quantity quantity) const {
  const Part* const part = find(key);
  if (part == nullptr) return {};
  if (part->array->size() != 1) {
    throw InputError("{} has the shape {}; give one number", part->where(),
                     hdf5::to_string(shown_shape(*part->array)));
  }
  const double value = part->read<double>({}, quantity)[0];
  return std::isnan(value) ? std::nullopt : std::optional(value);
}

std::string PartKind::dataset() const {
  std::string path = (of_geometry ? "/geometry/" : "/") + std::string(key);
  std::ranges::replace(path, '.', '/');
  return path;
}

std::span<const PartKind> part_kinds() { return kinds; }

}  // namespace recon
