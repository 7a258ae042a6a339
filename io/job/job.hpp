#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "io/config/config.hpp"
#include "recon/pipeline.hpp"

namespace recon {

struct Written {
  std::string heading;  ///< such as "Result" or "Figure"
  std::filesystem::path path;
};

struct FinishedJob {
  Result result;
  Stopwatch stopwatch;
  std::vector<Written> written;
  std::string config;  ///< as the result stores it
};

/// Passes everything on, but each warning only once, and keeps the warnings too.
Observer recording(const Observer& observer, std::vector<std::string>& warnings);

/// The main job: reads the config's scan, reconstructs it and writes every output that it names.
/// Outputs are checked before any long work.
FinishedJob run_job(const Config& config, const Observer& observer = {},
                    Communicator& communicator = single_process());

/// Makes the main job's checks, but solves and writes nothing. `show` gets lines for a terminal as
/// they are found, so that it has what came before a refusal.
void check_job(const Config& config, const Observer& observer,
               const std::function<void(const std::string&)>& show);

/// InputError unless all ranks name this output. Separate jobs that a launcher started together
/// would otherwise add up their results.
void require_one_job(const std::filesystem::path& output, Communicator& communicator);

}  // namespace recon
