#include "recon/simulation/tissues.hpp"

#include "kernels/runtime/error.hpp"

namespace recon {
namespace {

constexpr std::pair<const char*, Material> named_tissues[] = {
    {"skin", tissue::skin},         {"fat", tissue::fat},       {"gland", tissue::gland},
    {"ligament", tissue::ligament}, {"tumour", tissue::tumour}, {"cyst", tissue::cyst},
    {"muscle", tissue::muscle},     {"blood", tissue::blood},   {"bone", tissue::bone},
    {"marrow", tissue::marrow},     {"air", tissue::air}};

}  // namespace

std::vector<std::string> tissue_names() {
  std::vector<std::string> names;
  for (const auto& entry : named_tissues) names.emplace_back(entry.first);
  return names;
}

Material named_tissue(const std::string& name) {
  for (const auto& [known, material] : named_tissues) {
    if (name == known) return material;
  }
  throw InputError("there is no tissue '{}'", name);
}

Truth painted(Axes axes, std::vector<std::uint16_t> labels, const TissueTable& table,
              const Material& around) {
  std::vector<float> speed(labels.size());
  std::vector<float> attenuation(labels.size());
  std::vector<float> density(labels.size());
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto row = table.find(labels[i]);
    if (row == table.end() && labels[i] != 0) {
      throw InputError("the map has the label {}, which phantom.tissues lacks; add it", labels[i]);
    }
    const Material& material = row == table.end() ? around : row->second;
    speed[i] = float(material.sound_speed);
    attenuation[i] = float(material.attenuation);
    density[i] = float(material.density);
  }
  return {{std::move(axes),
           {sound_speed_field(around.sound_speed, std::move(speed)),
            attenuation_field(std::move(attenuation)),
            density_field(around.density, std::move(density))}},
          std::move(labels)};
}

}  // namespace recon
