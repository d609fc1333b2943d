#include "checkpoint/run/rewind.h"

#include "checkpoint/run/events.h"
#include "checkpoint/run/lock.h"
#include "checkpoint/run/metrics.h"

namespace lockstep {
namespace {

/// Damage can be mended only by a reader that stops at it.
Ledger read_to_rewind(const Path& path, int64_t step) {
  try {
    Ledger indexed(path, Ledger::Reading::indexed);
    if (step <= indexed.last_step() && indexed.is_whole_after(step)) return indexed;
  } catch (const Error& error) {
    if (error.exit() != Exit::damaged) throw;
  }
  return Ledger(path);
}

Rewound plan_with(const RunFolder& folder, const Ledger& ledger, int64_t step) {
  if (step > ledger.last_step()) ledger.require_whole();
  if (step < ledger.origin().step || step > ledger.last_step()) {
    refuse("{}: cannot rewind to step {}; the run has steps {} to {}", folder.root().string(), step,
           ledger.origin().step, ledger.last_step());
  }
  Rewound plan{.step = step,
               .abandoned_steps = ledger.last_step() - step,
               .resumes_from = ledger.origin().step,
               .cuts_damage = ledger.damage().has_value()};
  for (const int64_t checkpoint : folder.checkpoint_steps())
    checkpoint > step ? plan.superseded_checkpoints.push_back(checkpoint) : void(plan.resumes_from = checkpoint);
  return plan;
}

/// The last one that has not been undone.
Value last_rewind(const RunFolder& folder) {
  std::vector<Value> rewinds;
  for (const Value& event : noted_events(folder)) {
    if (event["event"].text() == "rewind") rewinds.push_back(event);
    if (event["event"].text() == "undo" && !rewinds.empty()) rewinds.pop_back();
  }
  if (rewinds.empty()) refuse("{}: has no rewind to undo", folder.root().string());
  return rewinds.back();
}

/// A name from the run's own notes must not lead out of it.
Path inside(const RunFolder& folder, const Value& name) {
  const Path path = Path(name.text()).lexically_normal();
  if (path.is_absolute() || path.empty() || *path.begin() == "..")
    fail(Exit::damaged, "{}: its events.jsonl names a file outside it", folder.root().string());
  return folder.root() / path;
}

}  // namespace

Rewound plan_rewind(const RunFolder& folder, int64_t step) {
  return plan_with(folder, read_to_rewind(folder.ledger(), step), step);
}

Rewound rewind_run(const RunFolder& folder, int64_t step) {
  const RunLock lock(folder.lock());
  Ledger ledger = read_to_rewind(folder.ledger(), step);
  Rewound rewound = plan_with(folder, ledger, step);
  if (rewound.cuts_damage) {
    rewound.damaged_ledger = folder.superseded("ledger.damaged");
    std::filesystem::copy_file(folder.ledger(), *rewound.damaged_ledger);
    File::edit(*rewound.damaged_ledger).sync();
  }
  Value event = Value::map({{"event", "rewind"},
                            {"step", step},
                            {"from_step", ledger.last_step()},
                            {"cut_damage", rewound.cuts_damage},
                            {"ledger_bytes_before", ledger.scan().end.offset},
                            {"checkpoints", Value::list_of(rewound.superseded_checkpoints)}});
  const auto relative = [&](const Path& path) { return Value(path.lexically_relative(folder.root()).string()); };
  const std::multimap<int64_t, Path> parts = folder.parts_folders();
  LedgerWriter(folder.ledger(), ledger).branch_after(step);
  // Each as where it is now and where it was. A checkpoint's parts come before it, since it is whole only with them.
  Value moves = Value::list();
  for (size_t i = 0; const Path& moved : folder.supersede(rewound.superseded_checkpoints)) {
    const int64_t own = rewound.superseded_checkpoints[i++];
    for (auto [part, end] = parts.equal_range(own); part != end; ++part)
      moves.push(Value::list({relative(moved.parent_path() / part->second.filename()), relative(part->second)}));
    moves.push(Value::list({relative(moved), relative(folder.snapshot(own).replace_extension(moved.extension()))}));
  }
  event.set("moves", moves);
  if (const std::string rows = rewind_metrics(folder.root(), step); !rows.empty()) {
    const Path kept = folder.superseded("metrics.jsonl");
    write_atomically(kept, rows);
    event.set("metrics", relative(kept));
  }
  ledger.catch_up();
  ledger.store_index();
  note_event(folder, event);
  return rewound;
}

Rewound undo_rewind(const RunFolder& folder, bool is_dry) {
  std::optional<RunLock> lock;
  if (!is_dry) lock.emplace(folder.lock());
  const Value rewind = last_rewind(folder);
  const std::string name = folder.root();
  Rewound undone{rewind["step"].integer(), rewind["from_step"].integer() - rewind["step"].integer()};
  for (const Value& step : rewind["checkpoints"].items()) undone.superseded_checkpoints.push_back(step.integer());
  if (rewind["cut_damage"].boolean())
    refuse("{}: its last rewind cut damage off the ledger, which cannot be undone", name);

  // The rewind is one frame. It may be taken off only if it is the ledger's last.
  const File file = File::open(folder.ledger());
  const int64_t before = rewind["ledger_bytes_before"].integer();
  std::optional<Frame> last;
  const FrameScan scan = scan_frames(file, [&](const Frame& frame) { last = frame; });
  if (scan.damage) Ledger(folder.ledger()).require_whole();
  if (!last || last->kind != FrameKind::branch || last->position.offset != before) {
    refuse(
        "{}: has been launched since its rewind to step {}, so that cannot be undone; train --from a checkpoint in "
        "superseded/ goes on from the old steps",
        name, undone.step);
  }
  for (const Value& move : rewind["moves"].items()) {
    const Path from = inside(folder, move.items().at(0)), to = inside(folder, move.items().at(1));
    if (!std::filesystem::exists(from) && !std::filesystem::exists(to))
      refuse("{}: is gone, so the rewind cannot be undone", from.string());
  }
  if (is_dry) return undone;

  // In this order a kill leaves a whole run.
  for (const Value& move : rewind["moves"].items()) {
    const Path to = inside(folder, move.items()[1]);
    if (!std::filesystem::exists(to)) move_durably(inside(folder, move.items()[0]), to);
  }
  std::filesystem::remove(LedgerIndex::path_beside(folder.ledger()));
  const File edited = File::edit(folder.ledger());
  edited.truncate(before);
  edited.sync();
  note_event(folder, Value::map({{"event", "undo"}, {"step", undone.step}}));
  if (const Value& rows = rewind["metrics"]; !rows.is_null() && std::filesystem::exists(inside(folder, rows))) {
    restore_metrics(folder.root(), inside(folder, rows));
    std::filesystem::remove(inside(folder, rows));
  }
  Ledger(folder.ledger()).store_index();
  return undone;
}

}  // namespace lockstep
