#include "trainer/store/run_writer.h"

#include "kernels/ops/ops.h"
#include "trainer/store/audit.h"

namespace lockstep {

std::vector<StoredTensor> stored_tensors(const Layout& layout) {
  std::vector<StoredTensor> tensors;
  tensors.reserve(layout.parameters().size());
  for (const Parameter& p : layout.parameters())
    tensors.push_back({p.name(), p.is_matrix ? std::vector{p.rows, p.columns} : std::vector{p.columns}, p.offset});
  return tensors;
}

RunWriter::RunWriter(RunPlan& plan, const LaunchRecord& launch, const Console& console)
    : plan_(plan), launch_(launch), console_(console) {
  header_.numerics_version = kNumericsVersion;
  header_.replay_class = launch.replay_class;
  header_.drill = launch.drill;
  header_.setup = launch.setup;
  header_.recipe = to_json(recipe_of(plan.config));
  header_.tensors = stored_tensors(Layout(plan.config.model));
}

Start RunWriter::begin_run(Checkpoint first, HostState& state) {
  // What a drill has done to a state goes with it.
  header_.drill = launch_.drill = launch_.drill || first.header.drill;
  header_.lineage = first.header.lineage;
  state = std::move(first.state);
  const int64_t step = first.header.step;
  const Digest digest = state.digest();

  const RunFolder& folder = plan_.folder;
  make_folder(folder.root());
  plan_.lock.emplace(folder.lock());
  if (folder.holds_run()) fail(Exit::failed, "{}: another job has just started this run", folder.root().string());
  make_folder(folder.checkpoints());
  folder.probe();
  Origin origin{kNumericsVersion, step, digest, {}, header_.lineage};
  for (const StoredTensor& tensor : header_.tensors) origin.tensors.push_back(tensor.name);
  ledger_.emplace(folder.ledger(), origin, launch_);
  is_stale_ = true;
  open_metrics();
  return {step, digest, first_chain(step, digest), state.scalars, {}, step, origin.verified_step(), step};
}

void RunWriter::reopen() {
  const Ledger& ledger = read();
  header_.lineage = ledger.origin().lineage;
  header_.drill |= ledger.is_drill();
  ledger_.emplace(plan_.folder.ledger(), ledger);
  open_metrics();
}

void RunWriter::open_metrics() { metrics_.emplace(plan_.folder.root(), read(), plan_.config.tokens_per_step()); }

void RunWriter::append_step(const StepRecord& record) {
  append(record);
  metrics_->add_step(record);
}

void RunWriter::append_validation(int64_t step, double loss) {
  append(Note{step, Note::Kind::validation, Value::map({{"loss", loss}})});
  metrics_->add_validation(step, loss);
}

Start RunWriter::resume_run(HostState& state) {
  make_folder(plan_.folder.checkpoints());
  plan_.folder.remove_temporaries();
  plan_.folder.probe();
  Start start = go_back(plan_.last_step(), state);
  if (const int64_t torn = read().scan().torn_bytes; torn > 0)
    console_.say("note: dropping {} that an interrupted write left on the ledger", counted(torn, "byte"));
  console_.say("resuming {} from step {}; its ledger ends at step {}", plan_.folder.root().string(), start.step,
               start.recorded_until);
  reopen();
  if (plan_.changes_class) {
    console_.say("note: from step {} on, the run is in replay class '{}'", start.step + 1, launch_.replay_class);
    // Steps of the old class cannot be redone to the same bits.
    if (start.recorded_until > start.step) roll_back_to(start.step);
    start.recorded_until = start.step;
    start.verified = std::min(start.verified, start.step);
  }
  ledger_->append(launch_);
  return start;
}

void RunWriter::take_over() {
  plan_.lock.emplace(plan_.folder.lock());
  is_stale_ = true;
  reopen();
}

const Ledger& RunWriter::read() {
  if (std::exchange(is_stale_, false)) plan_.ledger.emplace(plan_.folder.ledger()).require_whole();
  return *plan_.ledger;
}

Start RunWriter::go_back(int64_t step, HostState& state) {
  const Ledger& ledger = read();
  Checkpoint checkpoint = newest_usable_state(step);
  state = std::move(checkpoint.state);
  const int64_t found = checkpoint.header.step;
  const auto loss = found > ledger.origin().step ? std::optional(ledger.step(found).loss) : std::nullopt;
  const auto [skipped, in_a_row] = ledger.skips_until(found);
  return {found,
          ledger.state_at(found),
          ledger.chain_at(found),
          state.scalars,
          loss,
          ledger.last_step(),
          ledger.verified_step(),
          ledger.origin().step,
          skipped,
          in_a_row};
}

RecordedStep RunWriter::recorded(int64_t step) const {
  return {plan_.ledger->step(step), plan_.ledger->launch_of(step).seats};
}

Account RunWriter::account() {
  const Ledger& ledger = read();
  Account account{{}, ledger.unaudited(), ledger.verified_step()};
  for (const Note& note : ledger.notes()) {
    if (note.kind == Note::Kind::incident) account.incidents.push_back(stored(note));
  }
  return account;
}

std::optional<int64_t> RunWriter::audit_start(bool takes_all_unverified) {
  const Ledger& ledger = read();
  const int64_t budget_ends = std::max(ledger.origin().step, ledger.last_step() - plan_.config.guard.audit_steps);
  int64_t floor = ledger.last_step();
  while (floor > budget_ends && ledger.launch_of(floor).replay_class == launch_.replay_class) --floor;
  return lockstep::audit_start(takes_all_unverified ? ledger.unverified() : ledger.unaudited(),
                               plan_.folder.checkpoint_steps(), floor);
}

/// Sets aside a checkpoint that is damaged or abandoned, so that the step can be written again.
std::optional<Checkpoint> RunWriter::usable_checkpoint(int64_t step) const {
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

Checkpoint RunWriter::newest_usable_state(int64_t last) const {
  const Ledger& ledger = *plan_.ledger;
  const std::vector<int64_t> steps = plan_.folder.checkpoint_steps();
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (*step > last && *step <= ledger.last_step()) continue;
    if (auto checkpoint = usable_checkpoint(*step)) return std::move(*checkpoint);
  }
  Checkpoint first = plan_.first_state();
  if (first.state.digest() != ledger.origin().state) {
    fail(Exit::damaged, "{}: has no usable checkpoint, and its first state cannot be made again",
         plan_.folder.root().string());
  }
  return first;
}

void RunWriter::roll_back_to(int64_t step) {
  roll_back(plan_.folder, *ledger_, step);
  metrics_->cut_after(step);
  is_stale_ = true;
}

}  // namespace lockstep
