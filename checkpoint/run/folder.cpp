#include "checkpoint/run/folder.h"

#include <algorithm>

#include "checkpoint/run/lock.h"
#include "checkpoint/run/metrics.h"

namespace lockstep {

namespace fs = std::filesystem;

RunFolder RunFolder::existing(const Path& root) {
  RunFolder folder(root);
  if (!fs::exists(root)) refuse("{}: no such run", root.string());
  if (!folder.holds_run()) refuse("{}: is not a run: it has no ledger", root.string());
  return folder;
}

std::optional<RunFolder> RunFolder::around(const Path& checkpoint) {
  // The name may be a link into a run, or the run's checkpoints may be a link to elsewhere.
  for (const Path& path :
       {fs::weakly_canonical(fs::absolute(checkpoint)), fs::absolute(checkpoint).lexically_normal()}) {
    const Path run = path.parent_path().parent_path();
    if (path.parent_path().filename() == "checkpoints" && fs::exists(run / "ledger")) return RunFolder(run);
  }
  return std::nullopt;
}

Path RunFolder::checkpoint(int64_t step) const { return checkpoints() / fmt::format("step-{:08}.h5", step); }

bool RunFolder::holds_run() const {
  if (fs::exists(ledger())) return true;
  if (!checkpoint_steps().empty()) {
    fail(Exit::damaged, "{}: is missing; train --from one of the checkpoints starts a new run", ledger().string());
  }
  return false;
}

std::vector<int64_t> RunFolder::checkpoint_steps() const {
  std::vector<int64_t> steps;
  if (!fs::is_directory(checkpoints())) return steps;
  for (const auto& entry : fs::directory_iterator(checkpoints())) {
    const std::string name = entry.path().filename();
    const int64_t step = name.starts_with("step-") ? std::strtoll(name.c_str() + 5, nullptr, 10) : -1;
    if (step >= 0 && checkpoint(step).filename() == name) steps.push_back(step);
  }
  std::ranges::sort(steps);
  return steps;
}

bool RunFolder::unless_pruned(int64_t step, const std::function<void()>& read) const {
  try {
    read();
    return true;
  } catch (const std::exception&) {
    if (std::error_code ignored; fs::exists(fs::symlink_status(checkpoint(step), ignored))) throw;
    return false;
  }
}

/// A free name in the superseded/ of `parent`.
static Path superseded(const Path& parent, const Path& name) {
  const Path folder = parent / "superseded";
  make_folder(folder);
  Path path = folder / name;
  for (int copy = 2; fs::exists(path); ++copy) {
    path = folder / fmt::format("{}.{}{}", name.stem().string(), copy, name.extension().string());
  }
  return path;
}

Path RunFolder::supersede(int64_t step) const {
  // Linux refuses a move between two mounts before it looks for the file.
  std::error_code refusal;
  fs::rename(temporary_for(checkpoints() / "step-absent"), root_ / "absent", refusal);
  Path to = superseded(refusal == std::errc::cross_device_link ? checkpoints() : root_, checkpoint(step).filename());
  move_durably(checkpoint(step), to);
  for (const Path& parts : parts_folders(checkpoint(step).stem().string() + ".")) {
    // One of the same name holds the same state.
    fs::remove_all(to.parent_path() / parts.filename());
    move_durably(parts, to.parent_path() / parts.filename());
  }
  return to;
}

void RunFolder::remove_checkpoint(int64_t step) const {
  fs::remove(checkpoint(step));
  for (const Path& parts : parts_folders(checkpoint(step).stem().string() + ".")) fs::remove_all(parts);
}

std::vector<Path> RunFolder::parts_folders(const std::string& prefix) const {
  std::vector<Path> folders;
  for (const auto& entry : fs::directory_iterator(checkpoints())) {
    const std::string name = entry.path().filename();
    if (name.starts_with(prefix) && name.ends_with(".parts")) folders.push_back(entry.path());
  }
  return folders;
}

void RunFolder::probe() const {
  // Named so that what a kill or a failure leaves of it is taken for a temporary.
  const Path path = temporary_for(checkpoints() / "step-probe.h5");
  write_atomically(path, "probe");
  fs::remove(path);
}

void RunFolder::remove_temporaries() const {
  for (const auto& entry : fs::directory_iterator(checkpoints())) {
    const std::string name = entry.path().filename();
    if (name.starts_with("step-") && name.ends_with(temporary_for("").string())) fs::remove(entry.path());
  }
  for (const Path& parts : parts_folders("step-")) {
    if (!fs::exists(checkpoints() / parts.stem().replace_extension(".h5"))) fs::remove_all(parts);
  }
}

bool is_on_live_branch(const RunFolder& folder, const Ledger& ledger, int64_t step, const CheckpointHeader& header) {
  const std::string path = folder.checkpoint(step);
  if (header.step != step) fail(Exit::damaged, "{}: holds step {}", path, header.step);
  if (ledger.is_live(step, header.chain) && ledger.state_at(step) == header.state) return true;
  if (ledger.was_abandoned(header.chain)) return false;
  if (step > ledger.last_step()) {
    fail(Exit::damaged, "{}: is ahead of the ledger, which ends at step {} and must have been cut short", path,
         ledger.last_step());
  }
  fail(Exit::damaged, "{}: is not the state that the ledger records for step {}; it comes from another run", path,
       step);
}

std::vector<int64_t> roll_back(const RunFolder& folder, LedgerWriter& ledger, int64_t step) {
  ledger.branch_after(step);
  std::vector<int64_t> later = folder.checkpoint_steps();
  std::erase_if(later, [&](int64_t checkpoint) { return checkpoint <= step; });
  for (const int64_t checkpoint : later) folder.supersede(checkpoint);
  return later;
}

Rewound rewind_run(const RunFolder& folder, int64_t step) {
  const RunLock lock(folder.lock());
  const Ledger ledger(folder.ledger());
  if (step > ledger.last_step()) ledger.require_whole();
  if (step < ledger.origin().step || step > ledger.last_step()) {
    refuse("{}: cannot rewind to step {}; the run has steps {} to {}", folder.root().string(), step,
           ledger.origin().step, ledger.last_step());
  }
  Rewound rewound;
  rewound.abandoned_steps = ledger.last_step() - step;
  if (ledger.damage()) {
    rewound.damaged_ledger = superseded(folder.root(), "ledger.damaged");
    fs::copy_file(folder.ledger(), *rewound.damaged_ledger);
    File::edit(*rewound.damaged_ledger).sync();
  }
  LedgerWriter writer(folder.ledger(), ledger);
  rewound.superseded_checkpoints = roll_back(folder, writer, step);
  cut_metrics_after(folder.root(), step);
  return rewound;
}

}  // namespace lockstep
