#include "trainer/store/job_writer.h"

#include "checkpoint/run/device_history.h"
#include "checkpoint/state/schedule.h"
#include "kernels/devices/hosts.h"
#include "kernels/support/console.h"
#include "kernels/support/text.h"
#include "trainer/guards/exact.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

Path lock_in(const RunFolder& folder) {
  make_folder(folder.checkpoints());
  return folder.lock();
}

}  // namespace

JobWriter::JobWriter(const Path& root, const Start& start)
    : folder_(root),
      lock_(lock_in(folder_)),
      launch_(start.launch),
      keep_(start.keep),
      most_input_bytes_(start.input_bytes),
      state_(start.state) {
  meet_fleet();
  if (!state_.is_everywhere(state_.digest()))
    refuse("this job cannot be recorded: its ranks begin with different weights or optimizer states");
  if (folder_.holds_run()) {
    ledger_.emplace(folder_.ledger(), Ledger::Reading::indexed).require_whole();
    if (!ledger_->launches().back().is_job()) refuse("{}: holds a run of lockstep train", root.string());
    folder_.remove_temporaries();
    // Unless it was killed before its first snapshot.
    if (ledger_->last_step() > 0 || !folder_.checkpoint_steps().empty()) {
      resume(start);
      return;
    }
  }
  writer_.emplace(folder_.ledger(), Origin{0, 0, state_.digest(), start.tensors}, launch_);
  ledger_.emplace(folder_.ledger());
  has_launch_ = true;
  notes_.push_back(fmt::format("recording to {}, which will hold copies of the training batches", root.string()));
}

JobWriter::~JobWriter() {
  try {
    writer_->sync();
    lock_.require_held();
    ledger_->store_index();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lockstep: warning: %s\n", error.what());
  }
}

void JobWriter::meet_fleet() const {
  const Fleet fleet(Fleet::shared_folder().value_or(folder_.root()));
  for (const Standing& standing : fleet.standings()) {
    for (const Seat& seat : launch_.seats) {
      if (!standing.quarantined || !same_device(standing.device, seat.device)) continue;
      refuse("{}: quarantines {}, which rank {} has: {}. Launch without it, or lift that with lockstep quarantine",
             fleet.file().string(), describe(seat.device), seat.rank, standing.reason);
    }
    // A job's CPU ranks are not known by their cores.
    if (standing.quarantined && !standing.device.has_uuid() && !standing.device.hardware.empty() &&
        std::ranges::any_of(launch_.seats, [&](const Seat& s) {
          return !s.device.has_uuid() && same_host(s.device.host(), standing.device.host());
        })) {
      Console(true).say("warning: this job computes on {}, where {} is quarantined: {}", standing.device.host(),
                        standing.device.hardware, standing.reason);
    }
  }
  if (Fleet::shared_folder()) fleet.note_launch(folder_.root(), launch_.seats);
}

void JobWriter::resume(const Start& start) {
  const std::string root = folder_.root();
  const LaunchRecord& last = ledger_->launches().back();
  const Value before = parse_json(last.setup, root)["job"], now = parse_json(launch_.setup, root)["job"];
  if (ledger_->origin().tensors != start.tensors || to_json(before["shapes"]) != to_json(now["shapes"]))
    refuse("{}: was recorded with another model; give this job a folder of its own", root);
  if (last.seats.size() != launch_.seats.size() || before["is_sharded"].boolean() != state_.is_sharded) {
    refuse("{}: was recorded on {}, {}, and can go on only so", root, counted(std::ssize(last.seats), "rank"),
           before["is_sharded"].boolean() ? "sharded" : "not sharded");
  }
  std::vector<int64_t> unusable;
  for (std::vector<int64_t> steps = folder_.checkpoint_steps(); !steps.empty() && !is_resumed_; steps.pop_back()) {
    try {
      is_resumed_ =
          is_on_live_branch(folder_, *ledger_, steps.back(), open_snapshot(folder_.snapshot(steps.back()), true));
    } catch (const Error& error) {
      // One that is ahead of the ledger shows that steps were lost, which is for the user to look into.
      if (error.exit() != Exit::damaged || steps.back() > ledger_->last_step()) throw;
      notes_.push_back(fmt::format("warning: {}; it is set aside", error.what()));
    }
    is_resumed_ ? void(step_ = steps.back()) : unusable.push_back(steps.back());
  }
  if (!is_resumed_ && !state_.is_everywhere(ledger_->origin().state))
    refuse("{}: has no whole snapshot, and the script does not begin with the weights that the run began with", root);
  folder_.supersede(unusable);
  writer_.emplace(folder_.ledger(), *ledger_);
  for (const auto& entry : fs::exists(folder_.inputs()) ? fs::recursive_directory_iterator(folder_.inputs())
                                                        : fs::recursive_directory_iterator()) {
    if (!entry.is_regular_file()) continue;
    const auto bytes = static_cast<int64_t>(entry.file_size());
    input_bytes_[std::atoll(entry.path().parent_path().filename().c_str())] += bytes;
    all_input_bytes_ += bytes;
  }
  drop_inputs({ledger_->last_step() + 1});
  notes_.push_back(fmt::format("{} goes on after step {}", root, step_));
  if (step_ < last_step() && last.replay_class != launch_.replay_class) {
    notes_.push_back(fmt::format("warning: the run was in the replay class '{}', and goes on in '{}', with other bits",
                                 last.replay_class, launch_.replay_class));
    branch("");
  }
}

void JobWriter::check_resumed(const JobState& loaded) {
  if (!loaded.is_everywhere(ledger_->state_at(step_)))
    refuse("{}: did not give every rank its state when it was loaded", folder_.snapshot(step_).string());
  state_ = loaded;
}

void JobWriter::branch(const std::string& why) {
  roll_back(folder_, *writer_, step_);
  if (!why.empty()) {
    writer_->append(Note{step_ + 1, Note::Kind::incident, to_value(Finding{.step = step_ + 1, .evidence = why})});
  }
  ledger_->catch_up();
}

JobWriter::Recorded JobWriter::record(const std::vector<Value>& measured) {
  lock_.require_held();
  const int64_t step = step_ + 1;
  require(measured.front()["step"].integer() == step, "a job's steps come in order");
  const StepRecord record = job_step(step, measured, state_, ledger_->chain_at(step_));
  Recorded outcome;
  const std::vector<Alarm> alarms = check_job_step(record);
  if (step <= last_step()) {
    const StepRecord then = ledger_->step(step);
    if (!same_work(record, then)) {
      const std::string why = "it came out otherwise than before when the job was launched again";
      outcome.note = fmt::format(
          "warning: step {}: {}. A device erred then or now, or the job has changed or does not repeat itself. The "
          "later steps are set aside",
          step, why);
      branch(why);
    } else if (!alarms.empty()) {
      branch("");
    }
  }
  if (step > last_step()) {
    if (!std::exchange(has_launch_, true)) writer_->append(launch_);
    writer_->append(record);
  }
  if (!alarms.empty()) {
    // The script may treat its ranks differently, so only a replay can blame a device.
    const Finding alarm = to_finding(alarms.front(), step, launch_.seats);
    const std::string evidence = (alarm.seat ? fmt::format("rank {}: ", alarm.seat->rank) : "") + alarm.evidence;
    const Finding incident{.step = step, .site = alarm.site, .guard = alarm.guard, .evidence = evidence};
    writer_->append(Note{step, Note::Kind::incident, to_value(incident)});
    writer_->sync();
    outcome = {fmt::format("STOPPED  step {} fails a check: {}\n{}", step, evidence,
                           report_line("next", command_on("triage", folder_.root()))),
               true};
  }
  ledger_->catch_up();
  step_ = step;
  state_ = JobState::after(record);
  int64_t bytes = 0;
  for (const Value& rank : measured) bytes += rank["input_bytes"].integer();
  all_input_bytes_ += bytes - std::exchange(input_bytes_[step], bytes);
  input_bytes_since_snapshot_ += bytes;
  bound_inputs();
  outcome.wants_snapshot = input_bytes_since_snapshot_ >= most_input_bytes_ / 2;
  return outcome;
}

void JobWriter::finish_snapshot(const std::vector<SnapshotPart>& parts) {
  lock_.require_held();
  writer_->sync();
  CheckpointHeader header;
  header.step = step_;
  header.state = ledger_->state_at(step_);
  header.chain = ledger_->chain_at(step_);
  write_snapshot(folder_.snapshot(step_), header, parts);
  ledger_->store_index();
  input_bytes_since_snapshot_ = 0;
  folder_.remove_checkpoints(expendable_checkpoints(folder_.checkpoint_steps(), keep_, {}));
  bound_inputs();
}

/// A snapshot is of no use to triage without the inputs after it, so the oldest go together.
void JobWriter::bound_inputs() {
  while (all_input_bytes_ > most_input_bytes_) {
    const std::vector<int64_t> steps = folder_.checkpoint_steps();
    if (steps.size() < 2) return;
    folder_.remove_checkpoints({steps[0]});
    drop_inputs({0, steps[1]});
  }
}

void JobWriter::drop_inputs(StepRange steps) {
  for (auto entry = input_bytes_.lower_bound(steps.first); entry != input_bytes_.end() && entry->first <= steps.last;) {
    fs::remove_all(folder_.inputs(entry->first));
    all_input_bytes_ -= entry->second;
    entry = input_bytes_.erase(entry);
  }
}

}  // namespace lockstep
