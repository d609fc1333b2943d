#include "trainer/journal.h"

#include "kernels/ops.h"

namespace lockstep {

Journal::Journal(RunPlan& plan, const LaunchRecord& launch, const Console& console, HostState& state)
    : plan_(plan), console_(console) {
  header_.numerics_version = kNumericsVersion;
  header_.replay_class = launch.replay_class;
  header_.drill = launch.drill;
  header_.setup = launch.setup;
  header_.recipe = to_json(recipe_of(plan.config));
  const Layout layout(plan.config.model);
  for (const Parameter& p : layout.parameters()) {
    header_.tensors.push_back(
        {p.name(), p.is_matrix ? std::vector{p.rows, p.columns} : std::vector{p.columns}, p.offset});
  }
  if (plan.ledger) {
    resume_run(launch, state);
  } else {
    begin_run(launch, state);
  }
  start_.scalars = state.scalars;
  writer_.emplace(plan.folder, *ledger_);
}

void Journal::begin_run(LaunchRecord launch, HostState& state) {
  Checkpoint first = plan_.first_state();
  // What a drill has done to a state goes with it.
  header_.drill = launch.drill = launch.drill || first.header.drill;
  state = std::move(first.state);
  start_.step = first.header.step;
  start_.state = state.digest();
  start_.chain = first_chain(start_.step, start_.state);
  header_.lineage = first.header.lineage;

  const RunFolder& folder = plan_.folder;
  make_folder(folder.root());
  plan_.lock.emplace(folder);
  if (folder.holds_run()) fail(Exit::failed, "{}: another job has just started this run", folder.root().string());
  make_folder(folder.checkpoints());
  Origin origin{kNumericsVersion, start_.step, start_.state, {}, header_.lineage};
  for (const StoredTensor& tensor : header_.tensors) origin.tensors.push_back(tensor.name);
  ledger_.emplace(folder.ledger(), origin, launch);
}

void Journal::resume_run(const LaunchRecord& launch, HostState& state) {
  const Ledger& ledger = *plan_.ledger;
  make_folder(plan_.folder.checkpoints());
  plan_.folder.remove_temporaries();
  Checkpoint checkpoint = newest_usable_state();
  state = std::move(checkpoint.state);
  start_.step = checkpoint.header.step;
  start_.state = ledger.state_at(start_.step);
  start_.chain = ledger.chain_at(start_.step);
  if (start_.step > ledger.origin().step) start_.loss = ledger.step(start_.step).loss;
  for (int64_t step = start_.step + 1; step <= ledger.last_step(); ++step)
    start_.ahead.push_back(ledger.chain_at(step));
  for (const Note& note : ledger.notes()) {
    if (note.kind == "incident") start_.incidents.push_back(note);
  }
  header_.lineage = ledger.origin().lineage;
  header_.drill |= ledger.is_drill();

  if (ledger.scan().torn_bytes > 0)
    console_.say("note: dropping {} that an interrupted write left on the ledger",
                 counted(ledger.scan().torn_bytes, "byte"));
  console_.say("resuming {} from step {}; its ledger ends at step {}", plan_.folder.root().string(), start_.step,
               ledger.last_step());
  ledger_.emplace(plan_.folder.ledger(), ledger);
  if (plan_.changes_class) {
    console_.say("note: from step {} on, the run is in replay class '{}'", start_.step + 1, launch.replay_class);
    // Steps of the old class cannot be redone to the same bits.
    if (!start_.ahead.empty()) roll_back(plan_.folder, *ledger_, start_.step);
    start_.ahead.clear();
  }
  ledger_->append(launch);
}

/// Sets aside a checkpoint that is damaged or abandoned, so that the step can be written again.
std::optional<Checkpoint> Journal::usable_checkpoint(int64_t step) const {
  const RunFolder& folder = plan_.folder;
  std::string problem = folder.checkpoint(step).string() + ": is from an abandoned branch";
  try {
    Checkpoint checkpoint = read_checkpoint(folder.checkpoint(step));
    if (is_on_live_branch(folder, *plan_.ledger, step, checkpoint.header)) return checkpoint;
  } catch (const Error& error) {
    if (error.exit() != Exit::damaged) throw;
    problem = fmt::format("damaged checkpoint {}", error.what());
  }
  console_.say("warning: {}; moved it to {}, and trying the one before", problem, folder.supersede(step).string());
  return std::nullopt;
}

Checkpoint Journal::newest_usable_state() const {
  const Ledger& ledger = *plan_.ledger;
  const std::vector<int64_t> steps = plan_.folder.checkpoint_steps();
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (*step > plan_.last_step() && *step <= ledger.last_step()) continue;
    if (auto checkpoint = usable_checkpoint(*step)) return std::move(*checkpoint);
  }
  Checkpoint first = plan_.first_state();
  if (first.state.digest() != ledger.origin().state) {
    fail(Exit::damaged, "{}: has no usable checkpoint, and its first state cannot be made again",
         plan_.folder.root().string());
  }
  return first;
}

void Journal::roll_back_to(int64_t step) {
  writer_->wait();
  roll_back(plan_.folder, *ledger_, step);
}

void Journal::save(int64_t step, Digest state, Digest chain, const Device& replica, const std::set<int64_t>& pinned) {
  CheckpointHeader& header = writer_->stage().header = header_;
  header.step = step;
  header.state = state;
  header.chain = chain;
  header.replica = replica.name;
  writer_->start({plan_.config.checkpoint.keep, pinned});
}

void Journal::finish() {
  ledger_->sync();
  writer_->wait();
}

}  // namespace lockstep
