#pragma once

#include <map>
#include <string>
#include <vector>

#include "recon/scan/maps.hpp"
#include "recon/waves/material.hpp"

namespace recon {

/// Typical values near 1 MHz. Bone is cortical.
namespace tissue {
inline constexpr Material skin{1590, 1.1, 1100};
inline constexpr Material fat{1460, 0.45, 930};
inline constexpr Material gland{1520, 0.8, 1040};
inline constexpr Material ligament{1545, 1.0, 1080};
inline constexpr Material tumour{1565, 1.3, 1060};
inline constexpr Material cyst{1540, 0.1, 1010};
inline constexpr Material muscle{1585, 0.7, 1070};
inline constexpr Material blood{1570, 0.2, 1050};
inline constexpr Material bone{2800, 5, 1850};
inline constexpr Material marrow{1445, 0.6, 980};
inline constexpr Material air{343, 0, 1.2};
}  // namespace tissue

std::vector<std::string> tissue_names();
Material named_tissue(const std::string& name);

/// By label.
using TissueTable = std::map<int, Material>;

/// The maps of labelled voxels. Label 0 is `around` unless the table has it; InputError for any
/// other label that the table lacks.
Truth painted(Axes axes, std::vector<std::uint16_t> labels, const TissueTable& table,
              const Material& around);

}  // namespace recon
