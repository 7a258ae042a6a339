#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "imaging/filter_kernel.hpp"

namespace recon {

/// The numbers in `text`, between any of `separators`. InputError, beginning with `subject`, for
/// anything else.
std::vector<double> parse_numbers(std::string_view text, std::string_view separators,
                                  std::string_view subject);

int whole_number(double number, std::string_view subject);

/// A kernel by name (`gaussian:1.5`), as numbers (`1,2;3,4`), in a text file, or as an image.
FilterKernel read_kernel(const std::string& argument);

}  // namespace recon
