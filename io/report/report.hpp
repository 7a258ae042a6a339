#pragma once

#include "io/job/provenance.hpp"
#include "io/outputs/result_formats.hpp"

namespace recon {

/// One HTML page that needs no other file.
std::string make_report(const JobRecord& record);

/// The same for a scan that was picked, but not reconstructed.
std::string make_pick_report(const Scan& picked, const Provenance& provenance,
                             const std::string& summary, const std::vector<std::string>& warnings);

bool is_own_report(const std::filesystem::path& path);

/// The maps, their errors against any truth and the coverage, under a slider if they are volumes.
std::string map_figures(const Result& result);

/// Delays and residuals by emitter and receiver, and the convergence.
std::string fit_figures(const Result& result);

/// Delays and their sigmas by emitter and receiver.
std::string pick_figures(const Scan& picked);

}  // namespace recon
