#include <fmt/core.h>

#include "io/version.hpp"

int main() { fmt::print("recon {}\n", recon::version()); }
