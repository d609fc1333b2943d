#include "checkpoint/run/folder.h"

#include <algorithm>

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

Path RunFolder::checkpoint(int64_t step) const {
  std::error_code ignored;
  return fs::exists(snapshot(step), ignored) ? snapshot(step) : snapshot(step).replace_extension(".h5");
}

bool RunFolder::holds_job() const {
  try {
    if (const auto steps = checkpoint_steps(); !steps.empty()) return checkpoint(steps[0]) == snapshot(steps[0]);
    return Ledger(ledger(), Ledger::Reading::indexed).launches().back().is_job();
  } catch (const std::exception&) {
    return false;
  }
}

bool RunFolder::holds_inference() const {
  try {
    return checkpoint_steps().empty() && Ledger(ledger(), Ledger::Reading::indexed).launches().back().is_inference();
  } catch (const std::exception&) {
    return false;
  }
}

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
    const Path own = snapshot(step).filename();
    if (step >= 0 && (own == name || Path(own).replace_extension(".h5") == name)) steps.push_back(step);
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
static Path superseded_in(const Path& parent, const Path& name) {
  const Path folder = parent / "superseded";
  make_folder(folder);
  Path path = folder / name;
  for (int copy = 2; fs::exists(path); ++copy) {
    path = folder / fmt::format("{}.{}{}", name.stem().string(), copy, name.extension().string());
  }
  return path;
}

Path RunFolder::superseded(const Path& name) const { return superseded_in(root_, name); }

std::vector<Path> RunFolder::supersede(const std::vector<int64_t>& steps) const {
  if (steps.empty()) return {};
  // Linux refuses a move between two mounts before it looks for the file.
  std::error_code refusal;
  fs::rename(temporary_for(checkpoints() / "step-absent"), root_ / "absent", refusal);
  const auto folders = parts_folders();
  std::vector<Path> moved;
  for (const int64_t step : steps) {
    const Path& to = moved.emplace_back(
        superseded_in(refusal == std::errc::cross_device_link ? checkpoints() : root_, checkpoint(step).filename()));
    move_durably(checkpoint(step), to);
    for (auto [parts, end] = folders.equal_range(step); parts != end; ++parts) {
      // One of the same name holds the same state.
      fs::remove_all(to.parent_path() / parts->second.filename());
      move_durably(parts->second, to.parent_path() / parts->second.filename());
    }
  }
  return moved;
}

void RunFolder::remove_checkpoints(const std::vector<int64_t>& steps) const {
  if (steps.empty()) return;
  const auto folders = parts_folders();
  for (const int64_t step : steps) {
    fs::remove(checkpoint(step));
    for (auto [parts, end] = folders.equal_range(step); parts != end; ++parts) fs::remove_all(parts->second);
  }
}

std::multimap<int64_t, Path> RunFolder::parts_folders() const {
  std::multimap<int64_t, Path> folders;
  if (!fs::is_directory(checkpoints())) return folders;
  for (const auto& entry : fs::directory_iterator(checkpoints())) {
    const std::string name = entry.path().filename();
    if (name.starts_with("step-") && name.ends_with(".parts"))
      folders.emplace(std::strtoll(name.c_str() + 5, nullptr, 10), entry.path());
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
  for (const auto& [step, parts] : parts_folders()) {
    if (!fs::exists(checkpoint(step))) fs::remove_all(parts);
  }
}

bool is_on_live_branch(const RunFolder& folder, const Ledger& ledger, int64_t step, const CheckpointHeader& header) {
  const std::string path = folder.checkpoint(step);
  if (header.step != step) fail(Exit::damaged, "{}: holds step {}", path, header.step);
  if (ledger.is_live(step, header.chain) && ledger.state_at(step) == header.state) return true;
  if (ledger.was_abandoned(step, header.chain)) return false;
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
  folder.supersede(later);
  return later;
}

}  // namespace lockstep
