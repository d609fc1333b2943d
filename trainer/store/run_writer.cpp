#include "trainer/store/run_writer.h"

#include "checkpoint/formats/seal.h"
#include "kernels/ops/ops.h"
#include "trainer/store/audit.h"

#include "trainer/data/tokenizer.h"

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

Start RunWriter::first_start(bool verifies) {
  const auto [header, found] = plan_.first_state(verifies);
  // What a drill has done to a state goes with it.
  header_.drill = launch_.drill = launch_.drill || header.drill;
  header_.lineage = header.lineage;
  std::optional<Digest> state;
  if (found.stored) state = header.state - state_digest(0, found.stored->scalars) + state_digest(0, found.scalars);
  return {header.step, state, 0, found, {}, header.step, 0, header.step};
}

Start RunWriter::begin_run(Start start) {
  const RunFolder& folder = plan_.folder;
  make_folder(folder.root());
  plan_.lock.emplace(folder.lock());
  if (folder.holds_run()) fail(Exit::failed, "{}: another job has just started this run", folder.root().string());
  make_folder(folder.checkpoints());
  folder.probe();
  if (!plan_.config.tokenizer.empty()) {
    make_folder(folder.root() / kTokenizerFolder);
    copy_tokenizer(plan_.config.tokenizer, folder.root() / kTokenizerFolder);
  }
  Origin origin{kNumericsVersion, start.step, start.state.value(), {}, header_.lineage};
  for (const StoredTensor& tensor : header_.tensors) origin.tensors.push_back(tensor.name);
  ledger_.emplace(folder.ledger(), origin, launch_);
  is_stale_ = true;
  open_metrics();
  start.chain = first_chain(origin.step, origin.state);
  start.verified = origin.verified_step();
  return start;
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
  // After a kill, this much of the run is read from the ledger itself.
  constexpr double kIndexSeconds = 30;
  if (since_index_.seconds() >= kIndexSeconds) sync_with_index();
}

void RunWriter::sync_with_index() {
  sync();
  Ledger& ledger = read();
  try {
    ledger.store_index();
  } catch (const Error& error) {
    console_.say("warning: {}; a resume or a triage will read more of the ledger", error.what());
  }
  since_index_ = {};
}

void RunWriter::append_validation(int64_t step, double loss) {
  append(Note{step, Note::Kind::validation, Value::map({{"loss", loss}})});
  metrics_->add_validation(step, loss);
}

void RunWriter::tidy_folder() const {
  make_folder(plan_.folder.checkpoints());
  plan_.folder.remove_temporaries();
  plan_.folder.probe();
}

Start RunWriter::resume_run(Start start) {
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

Ledger& RunWriter::read() {
  if (!plan_.ledger) plan_.ledger.emplace(plan_.folder.ledger(), Ledger::Reading::indexed);
  if (std::exchange(is_stale_, false)) plan_.ledger->catch_up();
  plan_.ledger->require_whole();
  return *plan_.ledger;
}

Start RunWriter::go_back(int64_t step, bool verifies) {
  const Ledger& ledger = read();
  const auto [header, state] = newest_usable_state(step, verifies);
  const int64_t found = header.step;
  const auto loss = found > ledger.origin().step ? std::optional(ledger.step(found).loss) : std::nullopt;
  const auto [skipped, in_a_row] = ledger.skips_until(found);
  return {found,
          ledger.state_at(found),
          ledger.chain_at(found),
          state,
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
  for (const Note& note : ledger.notes(Note::Kind::incident)) account.incidents.push_back(stored(note));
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
std::optional<OpenCheckpoint> RunWriter::usable_checkpoint(int64_t step, bool verifies) const {
  const RunFolder& folder = plan_.folder;
  std::string problem = folder.checkpoint(step).string() + ": is from an abandoned branch";
  // Damage to the ledger is not the checkpoint's.
  plan_.ledger->require_whole({step, step});
  try {
    OpenCheckpoint checkpoint = (verifies ? verify_checkpoint : open_checkpoint)(folder.checkpoint(step));
    if (is_on_live_branch(folder, *plan_.ledger, step, checkpoint.header)) return checkpoint;
  } catch (const Error& error) {
    if (error.exit() != Exit::damaged) throw;
    problem = fmt::format("damaged checkpoint {}", error.what());
  }
  set_aside(step, problem);
  return std::nullopt;
}

bool RunWriter::sets_aside(int64_t step, const Path& part) const {
  try {
    check_seal(part);
    return false;
  } catch (const Error& error) {
    if (error.exit() != Exit::damaged) throw;
    set_aside(step, fmt::format("damaged checkpoint {}", error.what()));
    return true;
  }
}

void RunWriter::set_aside(int64_t step, const std::string& problem) const {
  console_.say("warning: {}; moved it to {}, and trying the one before", problem,
               plan_.folder.supersede({step}).front().string());
}

FirstState RunWriter::newest_usable_state(int64_t last, bool verifies) const {
  const Ledger& ledger = *plan_.ledger;
  const std::vector<int64_t> steps = plan_.folder.checkpoint_steps();
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (*step > last && *step <= ledger.last_step()) continue;
    if (const auto found = usable_checkpoint(*step, verifies))
      return {found->header, {found->state.scalars, found->state}};
  }
  FirstState first = plan_.first_state(verifies);
  first.header.step = ledger.origin().step;
  return first;
}

void RunWriter::roll_back_to(int64_t step) {
  roll_back(plan_.folder, *ledger_, step);
  metrics_->cut_after(step);
  is_stale_ = true;
}

}  // namespace lockstep
