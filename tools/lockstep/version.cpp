#include "tools/lockstep/version.h"

#include <commit.h>

#include "checkpoint/formats/hdf5.h"
#include "checkpoint/ledger/frames.h"
#include "checkpoint/state/checkpoint.h"
#include "kernels/collectives/launch.h"
#include "kernels/cpu/cpu.h"
#include "kernels/cuda/cuda.h"
#include "kernels/support/text.h"
#include "kernels/support/value.h"
#include "triage/diagnosis/reproducer_file.h"

namespace lockstep {

std::string version() {
  const std::string commit = LOCKSTEP_COMMIT;
  return LOCKSTEP_VERSION + (commit.empty() ? "" : "+" + commit);
}

std::string versions() {
  return to_json(Value::map({{"lockstep", LOCKSTEP_VERSION},
                             {"commit", null_if_empty(LOCKSTEP_COMMIT)},
                             {"numerics", kNumericsVersion},
                             {"formats", Value::map({{"ledger", kLedgerFormatVersion},
                                                     {"checkpoint", kCheckpointFormatVersion},
                                                     {"reproducer", kReproducerFormatVersion}})},
                             {"cpu_kernels", Value::list_of(cpu_kernel_sets())},
                             {"cuda", null_if_empty(cuda_build())},
                             {"mpi", mpi_library()},
                             {"hdf5", hdf5_version()}}));
}

std::string describe_version() {
  const std::string commit = LOCKSTEP_COMMIT;
  return fmt::format(
      "lockstep {}, commit {}\nledger format {}, checkpoint format {}, reproducer format {}, numerics {}\n"
      "CPU kernels: {}\nCUDA: {}\n{}, HDF5 {}\n",
      LOCKSTEP_VERSION, commit.empty() ? "unknown" : commit, kLedgerFormatVersion, kCheckpointFormatVersion,
      kReproducerFormatVersion, kNumericsVersion, join(cpu_kernel_sets(), ", "),
      cuda_build().empty() ? "none" : cuda_build(), mpi_library(), hdf5_version());
}

}  // namespace lockstep
