#pragma once

#include "recon/core/communicator.hpp"

namespace recon {

/// The ranks that mpirun or srun started together with this process; for a plain run, a
/// communicator of one, which leaves MPI unloaded. Ranks on one machine divide its cores between
/// them. InputError under a launcher that this MPI cannot join.
Communicator& join_ranks();

/// Prints why this process fails and ends any ranks that it has joined, with that status.
void fail_ranks(int status, const char* message);

/// Waits for any ranks that this process has joined.
void leave_ranks();

}  // namespace recon
