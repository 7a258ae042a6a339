#pragma once

// What a program that links the installed library needs.

#include "imaging/blend.hpp"
#include "imaging/convolve.hpp"
#include "imaging/stereo.hpp"
#include "io/files/scan_file.hpp"
#include "io/job/job.hpp"
#include "io/report/summary.hpp"
#include "recon/pipeline.hpp"
#include "recon/rays/ray_operator.hpp"
#include "recon/simulation/arrays.hpp"
#include "recon/simulation/simulate.hpp"
