#include "io/config/phantom_config.hpp"

#include "io/config/map_config.hpp"
#include "recon/simulation/anatomy.hpp"
#include "recon/simulation/catalogue.hpp"

namespace recon {
namespace {

// m/s. The rim of a map is taken for the medium only if it could be water, and not air or tissue
// that the map cuts through.
constexpr double slowest_water = 1400;
constexpr double fastest_water = 1560;

/// A named `tissue`, with any values laid over it, or the values alone.
Material read_material(const Setting& section, const Material& around) {
  Material material =
      section["tissue"] ? named_tissue(section["tissue"].choice(tissue_names())) : around;
  if (section["sound_speed"] || !section["tissue"])
    material.sound_speed = section["sound_speed"].positive(Quantity::speed);
  if (section["attenuation"])
    material.attenuation = section["attenuation"].number(Quantity::attenuation);
  if (section["density"]) material.density = section["density"].positive(Quantity::density);
  return material;
}

Ellipsoid read_ellipsoid(const Setting& section, const Material& around) {
  section.allow(
      {"center", "radii", "angles", "tissue", "sound_speed", "attenuation", "density", "label"});
  const Material material = read_material(section, around);
  Ellipsoid body{.radii = read_sizes(section["radii"]),
                 .sound_speed = material.sound_speed,
                 .attenuation = material.attenuation,
                 .label = section["label"] ? section["label"].integer(0, 9999) : -1,
                 .density = material.density};
  if (section["center"]) body.center = read_position(section["center"]);
  if (const Setting angles = section["angles"]; angles.is_list()) {
    if (angles.items().size() != 3)
      angles.refuse("expected one angle about z, or three about x, y and z");
    for (int axis = 0; const Setting& item : angles.items())
      body.angles.at(axis++) = item.number(Quantity::angle);
  } else if (angles) {
    body.angles.z = angles.number(Quantity::angle);
  }
  return body;
}

TissueTable read_tissues(const Setting& list, const Material& around) {
  TissueTable table;
  for (const Setting& row : list.items()) {
    row.allow({"label", "tissue", "sound_speed", "attenuation", "density"});
    if (!table.emplace(row["label"].integer(0, UINT16_MAX), read_material(row, around)).second)
      row["label"].refuse("given twice; keep one");
  }
  return table;
}

/// Makes the medium the water that the map is drawn in, as far as the config leaves it open.
void adopt_water(const Setting& root, StoredMap& map, Simulation& simulation) {
  const std::optional<Material> rim = rim_material(map.voxels.maps, simulation.medium());
  const bool is_water =
      rim && rim->sound_speed >= slowest_water && rim->sound_speed <= fastest_water;
  if (!root["sound_speed"] && !root["signals"]["temperature"]) {
    simulation.medium_speed =
        is_water ? rim->sound_speed : map.reference_speed.value_or(simulation.medium_speed);
  }
  if (!is_water) return;
  if (!root["density"]) simulation.medium_density = rim->density;
  for (Field& field : map.voxels.maps.fields) {
    if (field.name != "attenuation") continue;
    for (float& value : field.values) value -= float(rim->attenuation);
  }
}

std::vector<std::filesystem::path> read_phantom_map(const Setting& root, Simulation& simulation,
                                                    const GivenArrays& given) {
  const Setting tissues = root["phantom"]["tissues"];
  const MapContent content = tissues ? MapContent::labels : MapContent::sound_speed;
  const MapSource source = read_map_source(root["phantom"]["map"], "phantom.map", content, given);
  StoredMap map = read_map(source, content);
  if (tissues) {
    map.voxels = painted(std::move(map.voxels.maps.axes), std::move(map.voxels.labels),
                         read_tissues(tissues, simulation.medium()), simulation.medium());
  }
  adopt_water(root, map, simulation);
  simulation.phantom.map = std::make_shared<Truth>(std::move(map.voxels));
  simulation.phantom.map_is_placed = map.placed;
  return source.files();
}

}  // namespace

std::vector<std::filesystem::path> read_phantom(const Setting& root, Simulation& simulation,
                                                const GivenArrays& given) {
  const Setting section = root["phantom"];
  section.allow({"kind", "map", "tissues", "center", "radius", "seed", "spacing", "ellipsoids"});
  PhantomSettings& phantom = simulation.phantom;
  std::vector<std::string> kinds = phantom_names();
  for (const std::string& kind : anatomy_names()) kinds.push_back(kind);
  if (section["map"] || section["ellipsoids"]) phantom.kind = "none";
  if (section["kind"]) phantom.kind = section["kind"].choice(kinds);

  std::vector<std::filesystem::path> files;
  if (section["map"]) {
    section.allow({"map", "tissues", "center", "spacing", "ellipsoids"});
    files = read_phantom_map(root, simulation, given);
  } else if (section["tissues"]) {
    section["tissues"].refuse("needs the labels of a phantom.map");
  } else if (phantom.kind == "none") {
    section.allow({"kind", "spacing", "ellipsoids"});
  } else if (section["seed"] && std::ranges::count(anatomy_names(), phantom.kind) == 0) {
    section["seed"].refuse("only the kinds anatomical_breast and limb are random");
  }
  if (const Setting list = section["ellipsoids"]) {
    for (const Setting& item : list.items())
      phantom.ellipsoids.push_back(read_ellipsoid(item, simulation.medium()));
  }
  if (section["center"].is_fixed()) phantom.center = read_position(section["center"]);
  if (section["radius"].is_fixed()) phantom.radius = section["radius"].positive(Quantity::length);
  if (section["spacing"].is_fixed())
    phantom.spacing = section["spacing"].positive(Quantity::length);
  if (section["seed"]) phantom.seed = section["seed"].integer(0);
  return files;
}

}  // namespace recon
