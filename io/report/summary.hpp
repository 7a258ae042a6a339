#pragma once

#include <string>

#include "recon/pipeline.hpp"

// Text for a terminal: lines of a heading and its facts.

namespace recon {

std::string summary_line(std::string_view heading, std::string_view facts);

/// Such as "1,234,567".
std::string grouped(Index number);

/// What a scan holds, before any of its values is judged.
std::string summarize(const Scan& scan);

struct InversionPlan;

/// The device, the storage and the memory.
std::string summarize(const InversionPlan& plan);

/// The scan, the reference medium and the grid.
std::string summarize(const Problem& problem);

/// The problem, the solve and any metrics.
std::string summarize(const Result& result, const Settings& settings);

/// The picks, the faulty elements and every correction.
std::string summarize(const Picks& picks, const Calibration& calibration,
                      const ScanGeometry& geometry);

std::string summarize(const Metrics& metrics);
std::string summarize(const Stopwatch& stopwatch);

}  // namespace recon
