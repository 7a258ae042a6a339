#pragma once

#include "recon/team.hpp"

namespace recon {

/// The ranks that mpirun or srun started together with this process; for a plain run, a team of
/// one, which leaves MPI unloaded. Ranks on one machine divide its cores between them.
Team& join_team();

/// Prints why this process fails and ends any ranks that it has joined, with that status.
void fail_team(int status, const char* message);

/// Waits for any ranks that this process has joined.
void leave_team();

}  // namespace recon
