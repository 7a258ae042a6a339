#include <recon.hpp>

int main() {
  const recon::Scan scan = recon::simulate({.geometry = recon::ring_array(128, 0.1)});
  recon::Stopwatch stopwatch;
  const recon::Result result = recon::reconstruct(scan, {}, {.max_rmse = 8}, stopwatch);
  fmt::print("{}", recon::summarize(result, {}));
  return result.missed_limits.empty() ? 0 : 1;
}
