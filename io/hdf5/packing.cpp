#include "io/hdf5/packing.hpp"

#include <algorithm>

#include "io/text/lower_case.hpp"
#include "kernels/runtime/error.hpp"

namespace recon::hdf5 {

Packing::Packing(const Dataset& dataset)
    : scale(dataset.number_attribute("scale_factor").value_or(1)),
      offset(dataset.number_attribute("add_offset").value_or(0)) {
  if (!std::isnormal(scale) || !std::isfinite(offset)) {
    throw InputError("{} has the scale_factor {:g} and the add_offset {:g}; correct them",
                     dataset.where(), scale, offset);
  }
  const NumberType type = dataset.type();
  if (!type.is_float && lower_case(dataset.text_attribute("_Unsigned").value_or("")) == "true")
    wrap = std::ldexp(1.0, 8 * type.bytes);
  // An attribute may be a double where the values are floats.
  const auto as_stored = [&](double value) {
    return type == number_type<float> ? float(value) : value + (value < 0 ? wrap : 0);
  };
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (const double value : dataset.list_attribute(name)) {
      if (!std::isnan(value)) missing.push_back(as_stored(value));
    }
  }
  std::vector<double> range = dataset.list_attribute("valid_range");
  if (range.empty()) {
    range = {dataset.number_attribute("valid_min").value_or(wrap > 0 ? 0 : least),
             dataset.number_attribute("valid_max").value_or(most)};
  }
  if (range.size() != 2)
    throw InputError("{}: the attribute 'valid_range' must be two numbers", dataset.where());
  least = as_stored(range[0]);
  most = as_stored(range[1]);
}

bool Packing::changes_values() const {
  return scale != 1 || offset != 0 || !missing.empty() || std::isfinite(least) ||
         std::isfinite(most);
}

void Packing::unpack(std::span<double> values) const {
  for (double& value : values) {
    if (value < 0) value += wrap;
    const bool is_missing = value < least || value > most || std::ranges::count(missing, value) > 0;
    value = is_missing ? NAN : scale * value + offset;
  }
}

}  // namespace recon::hdf5
