// GNU OpenMP's idle threads spin for milliseconds, which makes a run ten times slower as soon as
// another program wants one of the cores. It reads the limit while starting, so this runs first.

#include <cstdlib>

namespace {

[[gnu::constructor(101)]] void shorten_spin() {
  if (std::getenv("OMP_WAIT_POLICY") == nullptr) setenv("GOMP_SPINCOUNT", "3000", 0);
}

}  // namespace
