// The record of every step of a run. Reading checks every hash and keeps a small index; steps are fetched on demand.
#pragma once

#include <unordered_set>

#include "checkpoint/ledger/frames.h"
#include "checkpoint/ledger/records.h"
#include "kernels/support/text.h"

namespace lockstep {

class Ledger {
 public:
  /// Reads up to the first damage, which `damage` then reports. Fails only if not even the beginning is whole.
  explicit Ledger(const Path& path);

  const Origin& origin() const { return origin_; }
  const std::vector<LaunchRecord>& launches() const { return launches_; }
  /// Those of the live branch, and the incidents of every branch: a rollback does not undo what a device did.
  const std::vector<Note>& notes() const { return notes_; }
  int64_t branches() const { return branches_; }
  bool is_drill() const;

  /// The end of the live branch.
  int64_t last_step() const { return origin_.step + std::ssize(live_); }
  /// One more if the run ended on an attempt that was discarded, which `step` and `launch_of` then also give.
  int64_t last_attempted_step() const { return last_step() + (discarded_ ? 1 : 0); }
  /// For any step from the origin's to the last.
  Digest state_at(int64_t step) const { return step == origin_.step ? origin_.state : entry(step).state; }
  Digest chain_at(int64_t step) const;
  StepRecord step(int64_t step) const;
  const LaunchRecord& launch_of(int64_t step) const { return launches_[entry(step).launch]; }

  /// The last step up to which every step is verified, those of the runs that this one descends from included.
  int64_t verified_step() const;
  /// This run's own steps that are not.
  std::vector<StepRange> unverified() const { return checked_less_than(AuditMark::Kind::verified, last_step()); }
  /// How many of the steps up to `step` were skipped: in all, and in a row at their end other than to lower the loss
  /// scale.
  std::pair<int64_t, int64_t> skips_until(int64_t step) const;
  /// The steps that came before a conviction, and that no other device has recomputed.
  std::vector<StepRange> unaudited() const { return checked_less_than(AuditMark::Kind::audited, audit_owed_until_); }

  bool is_live(int64_t step, Digest chain) const;
  /// Whether a rollback left a step with this chain hash behind.
  bool was_abandoned(Digest chain) const { return abandoned_.contains(chain); }

  const FrameScan& scan() const { return scan_; }
  /// A message that names the file, if it is damaged.
  std::optional<std::string> damage() const;
  /// Fails with that message.
  void require_whole() const;

 private:
  struct Entry {
    FramePosition position;
    size_t launch = 0;
    Digest state = 0;
    Digest chain = 0;
    AuditMark::Kind audit = AuditMark::Kind::owed;
    bool is_skipped = false;
    bool lowers_scale = false;
  };

  const Entry& entry(int64_t step) const;
  std::vector<StepRange> checked_less_than(AuditMark::Kind kind, int64_t last) const;
  void take(const Frame& frame);
  void take_note(const Note& note);
  void take_step(const Frame& frame);
  void take_mark(const AuditMark& mark);
  void cut_after(int64_t step);

  File file_;
  bool has_origin_ = false;
  Origin origin_;
  std::vector<LaunchRecord> launches_;
  std::vector<Entry> live_;
  std::optional<Entry> discarded_;
  std::vector<Note> notes_;
  std::unordered_set<Digest> abandoned_;
  int64_t branches_ = 0;
  int64_t audit_owed_until_ = 0;
  FrameScan scan_;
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
