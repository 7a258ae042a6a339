#include "io/report/report.hpp"

#include <fmt/core.h>

#include "io/config/input_config.hpp"
#include "io/config/pick_config.hpp"
#include "io/job/version.hpp"
#include "io/report/markup.hpp"

namespace recon {
namespace {

constexpr std::string_view opening = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="generator" content="recon">
)";

constexpr std::string_view head =
    R"(<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:;
      style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2024; background: #fff;
       max-width: 1440px; margin: auto; padding: 8px 24px 32px }
h1 { font-size: 24px; overflow-wrap: anywhere }
h2 { font-size: 19px; margin-top: 32px; border-bottom: 1px solid #d5d9de }
pre { background: #f4f5f7; padding: 12px; overflow-x: auto; font-size: 13px }
.warnings { background: #fff4d6; padding: 12px 32px }
.slider { position: sticky; top: 0; display: flex; gap: 12px; padding: 10px 0; background: #fff }
.slider input { flex: 0 1 480px }
.figures { display: grid; gap: 16px 8px;
           grid-template-columns: repeat(auto-fill, minmax(min(360px, 100%), 1fr)) }
figure { margin: 0; break-inside: avoid }
figcaption { font-weight: 600; padding-left: 13% }
svg { width: 100%; font-size: 13px; overflow: visible }
image { image-rendering: pixelated }
rect, path { fill: none; stroke: #1c2024 }
polyline { fill: none; stroke: #1f6fb2; stroke-width: 1.5 }
</style>
)";

constexpr std::string_view script = R"(<script>
document.getElementById("slice")?.addEventListener("input", ({target}) => {
  document.getElementById("place").textContent = target.dataset.labels.split("|")[target.value];
  for (const image of document.querySelectorAll("[data-slice]")) {
    image.setAttribute("display", image.dataset.slice === target.value ? "inline" : "none");
  }
});
</script>
)";

std::string list(const std::vector<std::string>& items, const char* style) {
  std::string text;
  for (const std::string& item : items) text += fmt::format("<li>{}</li>\n", escaped(item));
  return items.empty() ? "" : fmt::format("<ul class='{}'>\n{}</ul>\n", style, text);
}

std::string rejections(const Problem& problem) {
  const ScanGeometry& geometry = problem.layout.geometry();
  const Findings& findings = problem.findings;
  std::vector<std::string> items;
  if (const std::string dead = name_elements(findings.dead, geometry); !dead.empty()) {
    items.push_back(fmt::format("No usable time: {}; {} pairs dropped", dead, findings.dead.pairs));
  }
  for (const FaultKind& kind : fault_kinds) {
    const std::string names = problem.picks.traces > 0
                                  ? name_faulty(problem.calibration.faults, kind.fault, geometry)
                                  : "";
    if (!names.empty())
      items.push_back(fmt::format("Signals {}: {}; {}", kind.name, names, kind.remedy));
  }
  if (findings.impossible > 0)
    items.push_back(fmt::format("{} impossible times dropped", findings.impossible));
  return items.empty() ? "<p>None.</p>\n"
                       : list(items, "rejected") + "<p>Elements count from 0.</p>\n";
}

std::string section(const char* heading, const std::string& body) {
  return fmt::format("<section>\n<h2>{}</h2>\n{}</section>\n", heading, body);
}

std::string preformatted(const std::string& text) { return "<pre>" + escaped(text) + "</pre>\n"; }

std::string page(const std::string& title, const std::vector<std::string>& warnings,
                 const std::string& sections) {
  return fmt::format("{0}{1}<title>{2}</title>\n<h1>{2}</h1>\n", opening, head, escaped(title)) +
         list(warnings, "warnings") + sections +
         fmt::format("<footer>recon {}</footer>\n{}</html>\n", version(), script);
}

}  // namespace

std::string make_report(const JobRecord& record) {
  const Result& result = record.result;
  std::vector<std::string> warnings = result.missed_limits;
  warnings.insert(warnings.end(), record.warnings.begin(), record.warnings.end());
  return page("Reconstruction of " + record.scan_name, warnings,
              section("Maps", map_figures(result)) +
                  section("Summary", preformatted(record.summary)) +
                  section("Fit", fit_figures(result)) +
                  section("Rejected elements", rejections(result.problem)) +
                  section("Config", preformatted(record.config)));
}

std::string make_pick_report(const Scan& picked, const Provenance& provenance,
                             const std::string& summary, const std::vector<std::string>& warnings) {
  const Config& config = provenance.config;
  const std::string keys =
      fmt::format("{}input: {}\n{}", provenance.checksums, input_config(config.input),
                  picking_config(config.settings.picking));
  return page("Picks of " + provenance.scan_name(), warnings,
              section("Picks", pick_figures(picked)) + section("Summary", preformatted(summary)) +
                  section("Config", preformatted(keys)));
}

bool is_own_report(const std::filesystem::path& path) {
  return first_bytes(path, opening.size()) == opening;
}

}  // namespace recon
