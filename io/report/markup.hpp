#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "io/figure/plot.hpp"

// Pieces of an HTML page.

namespace recon {

/// As text within an element or a quoted attribute, whatever it holds.
std::string escaped(std::string_view text);

/// A row's panels in its colours, with NaN in grey.
std::vector<Picture> coloured(const PanelRow& row);

/// A figure with the axes of the row's panels and its colour bar. It shows one of the pictures at
/// a time, at first that numbered `shown`; with several, it follows the page's slider.
std::string picture_figure(std::string_view caption, const PanelRow& row,
                           const std::vector<Picture>& pictures, std::size_t shown = 0);

/// A figure with a line for each series, whose values stand at 1, 2 and so on.
std::string line_figure(std::string_view caption, const std::vector<std::vector<double>>& series,
                        const std::string& across, const std::string& up);

}  // namespace recon
