#include "checkpoint/ledger/ledger.h"

#include <algorithm>

namespace lockstep {
namespace {

/// Fails as `damaged` unless all that a step refers to is there, so that no reader has to check.
void check_references(const StepRecord& record, const LaunchRecord& launch) {
  if (std::ranges::adjacent_find(record.ranks, std::greater_equal(), &RankRecord::rank) != record.ranks.end() ||
      (!record.shards.empty() && record.shards.size() != record.ranks.size()))
    fail(Exit::damaged, "the ranks of step {} are out of order, or are not those of its shards", record.step);
  for (const RankRecord& rank : record.ranks) launch.seat(rank.rank);
  for (int32_t place = 0; const Execution& execution : record.microbatches) {
    record.of_rank(execution.rank);
    if (execution.microbatch != place++)
      fail(Exit::damaged, "the microbatches of step {} are out of order", record.step);
  }
  for (const Execution& execution : record.rechecks) {
    record.of_rank(execution.rank);
    if (execution.microbatch < 0 || execution.microbatch >= std::ssize(record.microbatches))
      fail(Exit::damaged, "step {} rechecks a microbatch that it does not have", record.step);
  }
}

}  // namespace

Ledger::Ledger(const Path& path) : file_(File::open(path, Exit::failed)) {
  scan_ = scan_frames(file_, [this](const Frame& frame) { take(frame); });
  if (launches_.empty()) {
    fail(Exit::damaged, "{}: {}", path.string(), scan_.damage.value_or("is cut short before its first launch"));
  }
}

void Ledger::take(const Frame& frame) {
  if (has_origin_ == (frame.kind == FrameKind::origin)) fail(Exit::damaged, "the run's origin is out of place");
  switch (frame.kind) {
    case FrameKind::origin:
      origin_ = unpack<Origin>(frame.payload);
      if (origin_.step < 0 || origin_.step > StepRange::kOpen / 2)
        fail(Exit::damaged, "the run begins at step {}", origin_.step);
      has_origin_ = true;
      break;
    case FrameKind::launch: launches_.push_back(unpack<LaunchRecord>(frame.payload)); break;
    case FrameKind::step:
    case FrameKind::discarded: take_step(frame); break;
    case FrameKind::branch: cut_after(unpack<int64_t>(frame.payload)); break;
    case FrameKind::audit: take_mark(unpack<AuditMark>(frame.payload)); break;
    case FrameKind::note: take_note(read_note(unpack<StoredNote>(frame.payload))); break;
  }
}

void Ledger::take_step(const Frame& frame) {
  const auto record = unpack<StepRecord>(frame.payload);
  if (launches_.empty() || record.step != last_step() + 1 || record.ranks.empty()) {
    fail(Exit::damaged, "step {} cannot follow step {}", record.step, last_step());
  }
  check_references(record, launches_.back());
  const Entry entry{frame.position,
                    launches_.size() - 1,
                    record.state,
                    record.chain,
                    record.is_verified() ? AuditMark::Kind::verified : AuditMark::Kind::owed,
                    record.skipped,
                    record.loss_scale > 1};
  if (frame.kind == FrameKind::discarded) {
    discarded_ = entry;
    return;
  }
  if (record.chain != next_chain(chain_at(last_step()), record))
    fail(Exit::damaged, "step {} breaks the hash chain", record.step);
  live_.push_back(entry);
  discarded_.reset();
}

void Ledger::take_note(const Note& note) {
  notes_.push_back(note);
  if (note.kind != Note::Kind::retraction) return;
  for (int64_t step = origin_.step + 1; step <= std::min(note.step, last_step()); ++step)
    live_[step - origin_.step - 1].audit = AuditMark::Kind::owed;
}

void Ledger::take_mark(const AuditMark& mark) {
  if (mark.step > last_step()) fail(Exit::damaged, "an audit names step {}, which is not there", mark.step);
  if (mark.kind == AuditMark::Kind::owed) {
    audit_owed_until_ = std::max(audit_owed_until_, mark.step);
  } else if (mark.step > origin_.step) {
    AuditMark::Kind& known = live_[mark.step - origin_.step - 1].audit;
    known = std::max(known, mark.kind);
  }
}

int64_t Ledger::verified_step() const {
  if (const int64_t inherited = origin_.verified_step(); inherited < origin_.step) return inherited;
  const auto first = std::ranges::find_if(live_, [](const Entry& e) { return e.audit != AuditMark::Kind::verified; });
  return origin_.step + (first - live_.begin());
}

std::vector<StepRange> Ledger::checked_less_than(AuditMark::Kind kind, int64_t last) const {
  std::vector<StepRange> steps;
  for (int64_t step = origin_.step + 1; step <= last; ++step) {
    if (entry(step).audit < kind) extend(steps, step);
  }
  return steps;
}

std::pair<int64_t, int64_t> Ledger::skips_until(int64_t step) const {
  int64_t all = 0, in_a_row = 0;
  for (const Entry& e : std::span(live_).first(step - origin_.step)) {
    all += e.is_skipped ? 1 : 0;
    in_a_row = e.is_skipped && !e.lowers_scale ? in_a_row + 1 : 0;
  }
  return {all, in_a_row};
}

void Ledger::cut_after(int64_t step) {
  if (step < origin_.step || step > last_step())
    fail(Exit::damaged, "a branch starts at step {}, which is not there", step);
  for (; last_step() > step; live_.pop_back()) abandoned_.insert(live_.back().chain);
  std::erase_if(notes_, [&](const Note& note) { return note.step > step && note.kind != Note::Kind::incident; });
  audit_owed_until_ = std::min(audit_owed_until_, step);
  discarded_.reset();
  ++branches_;
}

const Ledger::Entry& Ledger::entry(int64_t step) const {
  require(step > origin_.step && step <= last_attempted_step(), "a step is in the ledger");
  return step > last_step() ? *discarded_ : live_[step - origin_.step - 1];
}

bool Ledger::is_drill() const { return std::ranges::any_of(launches_, &LaunchRecord::drill); }

Digest Ledger::chain_at(int64_t step) const {
  return step == origin_.step ? first_chain(origin_.step, origin_.state) : entry(step).chain;
}

StepRecord Ledger::step(int64_t step) const {
  return unpack<StepRecord>(read_frame(file_, entry(step).position).payload);
}

bool Ledger::is_live(int64_t step, Digest chain) const {
  return step >= origin_.step && step <= last_step() && chain_at(step) == chain;
}

std::optional<std::string> Ledger::damage() const {
  if (!scan_.damage) return std::nullopt;
  return fmt::format("{}: {}; it is whole up to step {}", file_.path().string(), *scan_.damage, last_step());
}

void Ledger::require_whole() const {
  if (const auto message = damage()) fail(Exit::damaged, "{}, and a rewind to there mends it", *message);
}

LedgerWriter::LedgerWriter(const Path& path, const Origin& origin, const LaunchRecord& launch)
    : file_(File::create(temporary_for(path))), end_(write_signature(file_)) {
  put(FrameKind::origin, pack(origin));
  append(launch);
  sync();
  move_durably(file_.path(), path);
  file_ = File::edit(path);
}

LedgerWriter::LedgerWriter(const Path& path, const Ledger& ledger) : file_(File::edit(path)), end_(ledger.scan().end) {
  if (file_.size() > end_.offset) file_.truncate(end_.offset);
}

void LedgerWriter::branch_after(int64_t step) {
  put(FrameKind::branch, pack(step));
  sync();
}

}  // namespace lockstep
