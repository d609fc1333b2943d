// The record of every step of a run. A reader keeps only an index, and fetches steps and notes on demand.
#pragma once

#include <algorithm>
#include <map>

#include "checkpoint/ledger/index.h"

namespace lockstep {

class Ledger {
 public:
  /// Each checks the hash of all that it reads. `indexed` passes over what a stored index covers, so that damage there
  /// is met only by the call that needs the record, which then fails as `damaged`.
  enum class Reading : uint8_t { whole, indexed };

  /// Reads up to the first damage, which `damage` then reports. Fails only if not even the beginning is whole.
  explicit Ledger(const Path& path, Reading reading = Reading::whole);
  /// Reads what has been appended since.
  void catch_up();
  /// Stores the index, unless that would spare a reader little. The ledger must be on disk, and the run locked.
  void store_index();

  const Origin& origin() const { return origin_; }
  const std::vector<LaunchRecord>& launches() const { return launches_; }
  /// Those of the live branch, and the incidents of every branch: a rollback does not undo what a device did.
  std::vector<Note> notes(Note::Kind kind, StepRange steps = {}) const;
  int64_t count_notes(Note::Kind kind) const { return std::ranges::count(index_.notes, kind, &NotePlace::kind); }
  int64_t branches() const { return index_.branches; }
  bool is_drill() const;

  /// The end of the live branch.
  int64_t last_step() const { return index_.live.empty() ? origin_.step : index_.live.back().steps.last; }
  /// One more if the run ended on an attempt that was discarded, which `step` and `launch_of` then also give.
  int64_t last_attempted_step() const { return last_step() + (index_.discarded ? 1 : 0); }
  /// For any step from the origin's to the last.
  Digest state_at(int64_t step) const { return step == origin_.step ? origin_.state : entry(step).state; }
  Digest chain_at(int64_t step) const;
  StepRecord step(int64_t step) const;
  const LaunchRecord& launch_of(int64_t step) const { return launches_.at(block_of(step).launch); }
  /// For each seat of one of `launches`, the live steps that it took part in.
  std::vector<std::vector<StepRange>> steps_of_seats(size_t launch) const;

  /// The last step up to which every step is verified, those of the runs that this one descends from included.
  int64_t verified_step() const;
  /// This run's own steps that are not.
  std::vector<StepRange> unverified() const { return without({{origin_.step + 1, last_step()}}, index_.verified); }
  /// How many of the steps up to `step` were skipped: in all, and in a row at their end other than to lower the loss
  /// scale.
  std::pair<int64_t, int64_t> skips_until(int64_t step) const;
  /// The steps that came before a conviction, and that no other device has recomputed.
  std::vector<StepRange> unaudited() const {
    return without({{origin_.step + 1, index_.audit_owed_until}}, index_.audited);
  }

  bool is_live(int64_t step, Digest chain) const;
  /// Whether a rollback left that step with this chain hash behind.
  bool was_abandoned(int64_t step, Digest chain) const;

  const FrameScan& scan() const { return scan_; }
  /// A message that names the file, if what has been read of it is damaged.
  std::optional<std::string> damage() const;
  /// Fails with that message.
  void require_whole() const;
  /// Fails unless the records of those steps are whole.
  void require_whole(StepRange steps) const;
  /// For a reader of the whole: whether a stored index leads to the same.
  bool agrees_with_stored_index() const;
  /// Whether all is whole that was written since the run first stood on `step`.
  bool is_whole_after(int64_t step) const;

 private:
  struct Entry {
    FramePosition position;
    Digest state = 0;
    Digest chain = 0;
  };

  const StepBlock& block_of(int64_t step) const;
  Entry entry(int64_t step) const { return entry_in(block_of(step), step); }
  Entry entry_in(const StepBlock& block, int64_t step) const;
  void take(const Frame& frame);
  void take_origin(const Frame& frame);
  void take_note(const Frame& frame);
  void take_step(const Frame& frame);
  void take_mark(const AuditMark& mark);
  void cut_after(int64_t step);

  File file_;
  LedgerIndex index_;
  /// The bytes that the stored index covers.
  int64_t indexed_ = 0;
  Origin origin_;
  std::vector<LaunchRecord> launches_;
  FrameScan scan_;
  /// What has lately been read of blocks, by their offsets.
  mutable std::map<int64_t, std::vector<Entry>> entries_;
};

class LedgerWriter {
 public:
  /// Starts a ledger, which appears whole or not at all.
  LedgerWriter(const Path& path, const Origin& origin, const LaunchRecord& launch);
  /// Goes on after the last whole frame of `ledger`, dropping whatever follows it.
  LedgerWriter(const Path& path, const Ledger& ledger);

  void append(const LaunchRecord& launch) { put(FrameKind::launch, pack(launch)); }
  void append(const StepRecord& record) { put(FrameKind::step, pack(record)); }
  void append(const Note& note) { put(FrameKind::note, pack(stored(note))); }
  void append(const AuditMark& mark) { put(FrameKind::audit, pack(mark)); }
  /// Keeps an attempt as evidence, without making it part of the run.
  void append_discarded(const StepRecord& record) { put(FrameKind::discarded, pack(record)); }
  /// Abandons the steps after `step`, durably.
  void branch_after(int64_t step);
  /// May be called from another thread.
  void sync() const { file_.sync(); }

 private:
  void put(FrameKind kind, const Bytes& payload) { end_ = append_frame(file_, end_, kind, payload); }

  File file_;
  FramePosition end_;
};

}  // namespace lockstep
