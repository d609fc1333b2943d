#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "checkpoint/formats/hdf5.h"
#include "checkpoint/formats/seal.h"
#include "checkpoint/run/lock.h"
#include "kernels/support/console.h"
#include "tools/lockstep/machines/doctor.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;
using Status = Check::Status;

constexpr int64_t kTrialValues = 4 << 20;
constexpr double kLittleSpaceBytes = 1 << 30;

Path nearest_existing(Path path) {
  std::error_code unknown;
  for (path = fs::absolute(path); !fs::exists(fs::symlink_status(path, unknown)) && path.has_relative_path();)
    path = path.parent_path();
  return path;
}

/// Writes a file as a checkpoint is written, and reads it back.
Check check_writing(const Path& scratch) {
  const std::vector<float> values(kTrialValues, 0.25F);
  const Path path = scratch / "trial.h5";
  const Stopwatch watch;
  write_sealed(path, [&](const Path& temporary) {
    Hdf5File file = Hdf5File::create(temporary, kSealBytes);
    file.write_floats("/values", {kTrialValues}, values);
    file.close();
  });
  const double seconds = watch.seconds();
  check_seal(path);
  std::vector<float> read(kTrialValues);
  Hdf5File::open(path).read_tensor("/values", Type::fp32, std::as_writable_bytes(std::span(read)));
  if (read != values) fail(Exit::failed, "{}: reads back other values than were written", path.string());
  return {"storage", Status::ok,
          fmt::format("{} takes an HDF5 {} file with sync and rename, at {}/s", scratch.parent_path().string(),
                      hdf5_version(), describe_bytes(kTrialValues * sizeof(float) / seconds))};
}

Check check_space(const Path& folder) {
  const auto bytes = static_cast<double>(fs::space(folder).available);
  const std::string found = describe_bytes(bytes) + " free";
  if (struct statfs facts{}; statfs(folder.c_str(), &facts) == 0 && facts.f_type == TMPFS_MAGIC)
    return {"space", Status::warning, found + ", in memory", "choose a disk: a restart would lose the run"};
  if (bytes < kLittleSpaceBytes)
    return {"space", Status::warning, found, "free some; 'lockstep train CONFIG --dry-run' says what a run takes"};
  return {"space", Status::ok, found};
}

/// What a member finds of the file that the first one has locked.
enum class Sight : uint8_t { unseen, locked, unlocked };

Sight look_at(const Path& lock) {
  if (std::error_code unknown; !fs::exists(lock, unknown)) return Sight::unseen;
  try {
    return try_lock(File::edit(lock)) == Locking::held ? Sight::unlocked : Sight::locked;
  } catch (const Error&) {
    return Sight::unseen;
  }
}

void check_sharing(Group& group, const Path& lock, bool has_locks, std::vector<Check>& checks) {
  const std::vector<Sight> sights = group.gather(look_at(lock));
  const auto first_host_with = [&](Sight sight) {
    const auto found = std::ranges::find(sights, sight);
    return found != sights.end() ? group.seats()[found - sights.begin()].device.host() : "";
  };
  if (const std::string host = first_host_with(Sight::unseen); !host.empty()) {
    checks.push_back({"sharing", Status::warning, host + " does not see that folder",
                      "use a shared file system, or the first rank writes alone, and its eviction ends the job"});
  } else if (group.size() > 1) {
    checks.push_back({"sharing", Status::ok, "every rank sees that folder"});
  }
  const std::string host = first_host_with(Sight::unlocked);
  if (!has_locks) {
    checks.push_back({"locks", Status::warning,
                      "none, so a renewed claim stands in, and a launch after a kill waits 10 s",
                      "mount Lustre with flock, or run NFS's lock daemon"});
  } else if (!host.empty()) {
    checks.push_back({"locks", Status::warning,
                      "do not reach " + host + ", so two jobs that start at once could write one run",
                      "mount with flock, and not with localflock or nolock"});
  } else {
    checks.push_back({"locks", Status::ok, "keep a second job out"});
  }
}

}  // namespace

std::vector<Check> check_storage(Group& group, const Path& out) {
  std::vector<Check> checks;
  std::optional<ScratchFolder> scratch;
  std::optional<File> lock;
  bool has_locks = false;
  try {
    group.run_checked([&] {
      if (group.index() != 0) return;
      const Path folder = nearest_existing(out);
      checks = {check_writing(scratch.emplace(folder).path()), check_space(folder)};
      has_locks = try_lock(lock.emplace(File::edit(scratch->path() / "lock"))) == Locking::held;
    });
  } catch (const SharedError& error) {
    return {{"storage", Status::problem, error.what(), "give --out a folder that you can write, on a disk with room"}};
  }
  check_sharing(group, group.share(lock ? lock->path().string() : "", 0), has_locks, checks);
  return checks;
}

}  // namespace lockstep
