#pragma once

// What a program that links the installed library needs.

#include "imaging/blend.hpp"
#include "imaging/convolve.hpp"
#include "imaging/stereo.hpp"
#include "io/files/result_file.hpp"
#include "io/files/scan_file.hpp"
#include "io/job.hpp"
#include "io/summary.hpp"
#include "recon/geometry/default_grid.hpp"
#include "recon/phantoms/arrays.hpp"
#include "recon/phantoms/simulate.hpp"
#include "recon/pipeline.hpp"
#include "recon/rays/ray_operator.hpp"
#include "recon/solvers/solver.hpp"
