#include "checkpoint/ledger/ledger.h"

#include <algorithm>

namespace lockstep {
namespace {

/// What finding one step may have to read.
constexpr int64_t kBlockBytes = 128 << 10;
constexpr size_t kMostCachedBlocks = 16;

/// The first fields of a StepRecord.
struct StepHead {
  int64_t step = 0;
  Digest state = 0;
  Digest chain = 0;
  auto fields() { return std::tie(step, state, chain); }
};

void keep_within(std::vector<StepRange>& ranges, StepRange kept) {
  for (StepRange& range : ranges) range = {std::max(range.first, kept.first), std::min(range.last, kept.last)};
  std::erase_if(ranges, [](const StepRange& range) { return range.last < range.first; });
}

void check_shards(const StepRecord& record) {
  const ShardedStep& sharded = *record.sharded;
  if (sharded.ranks.size() != record.ranks.size() || sharded.shards < 1 || sharded.shards > std::ssize(record.ranks) ||
      (record.committed && record.shards.empty()))
    fail(Exit::damaged, "the shards of step {} do not fit its ranks", record.step);
  for (const DamagedLink& link : sharded.damaged) {
    for (const int end : {link.from, link.to}) record.of_rank(end);
  }
}

/// Fails as `damaged` unless all that a step refers to is there, so that no reader has to check.
void check_references(const StepRecord& record, const LaunchRecord& launch) {
  if (std::ranges::adjacent_find(record.ranks, std::greater_equal(), &RankRecord::rank) != record.ranks.end() ||
      (!record.shards.empty() && record.shards.size() != record.ranks.size()))
    fail(Exit::damaged, "the ranks of step {} are out of order, or are not those of its shards", record.step);
  for (const RankRecord& rank : record.ranks) launch.seat(rank.rank);
  if (record.sharded) check_shards(record);
  if (record.answers.has_value() != launch.is_inference() ||
      (record.answers && record.answers->size() != record.microbatches.size()))
    fail(Exit::damaged, "the answers of step {} are not those of its microbatches", record.step);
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

Ledger::Ledger(const Path& path, Reading reading) : file_(File::open(path, Exit::failed)) {
  if (auto stored = reading == Reading::indexed ? LedgerIndex::read(file_) : std::nullopt) {
    index_ = std::move(*stored);
    indexed_ = index_.end.offset;
    take_origin(read_frame(file_, index_.origin));
    for (const FramePosition& launch : index_.launches)
      launches_.push_back(unpack<LaunchRecord>(read_frame(file_, launch).payload));
  }
  catch_up();
  if (launches_.empty()) {
    fail(Exit::damaged, "{}: {}", path.string(), scan_.damage.value_or("is cut short before its first launch"));
  }
}

void Ledger::catch_up() {
  const auto from = index_.end.offset > 0 ? std::optional(index_.end) : std::nullopt;
  scan_ = scan_frames(
      file_, [this](const Frame& frame) { take(frame); }, from);
  index_.end = scan_.end;
}

void Ledger::store_index() {
  if (index_.end.offset - indexed_ < 2 * kBlockBytes) return;
  index_.write(file_.path());
  indexed_ = index_.end.offset;
}

void Ledger::take(const Frame& frame) {
  if ((index_.origin.offset > 0) == (frame.kind == FrameKind::origin))
    fail(Exit::damaged, "the run's origin is out of place");
  switch (frame.kind) {
    case FrameKind::origin:
      take_origin(frame);
      index_.chain = chain_at(origin_.step);
      break;
    case FrameKind::launch:
      launches_.push_back(unpack<LaunchRecord>(frame.payload));
      index_.launches.push_back(frame.position);
      index_.is_block_closed = true;
      break;
    case FrameKind::step:
    case FrameKind::discarded: take_step(frame); break;
    case FrameKind::branch: cut_after(unpack<int64_t>(frame.payload)); break;
    case FrameKind::audit: take_mark(unpack<AuditMark>(frame.payload)); break;
    case FrameKind::note: take_note(frame); break;
  }
}

void Ledger::take_origin(const Frame& frame) {
  origin_ = unpack<Origin>(frame.payload);
  if (origin_.step < 0 || origin_.step > StepRange::kOpen / 2)
    fail(Exit::damaged, "the run begins at step {}", origin_.step);
  index_.origin = frame.position;
}

void Ledger::take_step(const Frame& frame) {
  const auto record = unpack<StepRecord>(frame.payload);
  const int64_t step = record.step;
  if (launches_.empty() || step != last_step() + 1 || record.ranks.empty())
    fail(Exit::damaged, "step {} cannot follow step {}", step, last_step());
  check_references(record, launches_.back());
  const StepBlock own{{step, step}, frame.position, launches_.size() - 1};
  if (frame.kind == FrameKind::discarded) {
    index_.discarded = own;
    return;
  }
  if (record.chain != next_chain(index_.chain, record)) fail(Exit::damaged, "step {} breaks the hash chain", step);
  if (std::exchange(index_.is_block_closed, false) || index_.live.empty() ||
      frame.next.offset - index_.live.back().position.offset > kBlockBytes)
    index_.live.push_back(own);
  index_.live.back().steps.last = step;
  index_.chain = record.chain;
  index_.discarded.reset();
  if (record.is_verified()) take_mark({AuditMark::Kind::verified, step});
  if (record.skipped) extend(index_.skipped, step);
  if (record.skipped && !(record.loss_scale > 1)) extend(index_.stuck, step);
}

void Ledger::take_note(const Frame& frame) {
  const Note note = read_note(unpack<StoredNote>(frame.payload));
  index_.notes.push_back({note.step, note.kind, frame.position});
  if (note.kind != Note::Kind::retraction) return;
  for (auto* checked : {&index_.audited, &index_.verified})
    keep_within(*checked, {std::min(note.step, last_step()) + 1});
}

void Ledger::take_mark(const AuditMark& mark) {
  if (mark.step > last_step()) fail(Exit::damaged, "an audit names step {}, which is not there", mark.step);
  if (mark.kind == AuditMark::Kind::owed) {
    index_.audit_owed_until = std::max(index_.audit_owed_until, mark.step);
  } else if (mark.step > origin_.step) {
    extend(index_.audited, mark.step);
    if (mark.kind == AuditMark::Kind::verified) extend(index_.verified, mark.step);
  }
}

void Ledger::cut_after(int64_t step) {
  if (step < origin_.step || step > last_step())
    fail(Exit::damaged, "a branch starts at step {}, which is not there", step);
  index_.chain = chain_at(step);
  while (last_step() > step) {
    StepRange& steps = index_.live.back().steps;
    index_.abandoned.push_back(index_.live.back());
    steps.last = step;
    if (steps.first > step) index_.live.pop_back();
  }
  for (auto* ranges : {&index_.audited, &index_.verified, &index_.skipped, &index_.stuck})
    keep_within(*ranges, {0, step});
  std::erase_if(index_.notes,
                [&](const NotePlace& note) { return note.step > step && note.kind != Note::Kind::incident; });
  index_.audit_owed_until = std::min(index_.audit_owed_until, step);
  index_.discarded.reset();
  index_.is_block_closed = true;
  ++index_.branches;
}

std::vector<Note> Ledger::notes(Note::Kind kind, StepRange steps) const {
  std::vector<Note> notes;
  for (const NotePlace& place : index_.notes) {
    if (place.kind == kind && steps.contains(place.step))
      notes.push_back(read_note(unpack<StoredNote>(read_frame(file_, place.position).payload)));
  }
  return notes;
}

std::vector<std::vector<StepRange>> Ledger::steps_of_seats(size_t launch) const {
  std::vector<StepRange> steps;
  for (const StepBlock& block : index_.live) {
    if (block.launch == launch) steps.push_back(block.steps);
  }
  steps = merged(steps);
  const std::vector<Seat>& seats = launches_.at(launch).seats;
  std::vector own(seats.size(), steps);
  if (steps.empty() || launches_[launch].is_inference()) return own;
  // A device that was evicted is in no later record of its launch.
  const StepRecord last = step(steps.back().last);
  const auto has = [](const StepRecord& record, int rank) {
    return std::ranges::binary_search(record.ranks, rank, {}, &RankRecord::rank);
  };
  for (size_t i = 0; i < seats.size(); ++i) {
    if (has(last, seats[i].rank)) continue;
    int64_t with = steps.front().first - 1;
    for (int64_t lacking = last.step; lacking - with > 1;) {
      const int64_t middle = (with + lacking) / 2;
      (has(step(middle), seats[i].rank) ? with : lacking) = middle;
    }
    keep_within(own[i], {0, with});
  }
  return own;
}

int64_t Ledger::verified_step() const {
  if (const int64_t inherited = origin_.verified_step(); inherited < origin_.step) return inherited;
  return covers(index_.verified, origin_.step + 1) ? index_.verified.front().last : origin_.step;
}

std::pair<int64_t, int64_t> Ledger::skips_until(int64_t step) const {
  int64_t all = 0;
  for (const StepRange& range : index_.skipped)
    all += std::max<int64_t>(std::min(range.last, step) - range.first + 1, 0);
  const auto last = std::ranges::lower_bound(index_.stuck, step, {}, &StepRange::last);
  return {all, last != index_.stuck.end() && last->contains(step) ? step - last->first + 1 : 0};
}

const StepBlock& Ledger::block_of(int64_t step) const {
  require(step > origin_.step && step <= last_attempted_step(), "a step is in the ledger");
  if (step > last_step()) return *index_.discarded;
  return *std::ranges::lower_bound(index_.live, step, {}, [](const StepBlock& block) { return block.steps.last; });
}

Ledger::Entry Ledger::entry_in(const StepBlock& block, int64_t step) const {
  if (entries_.size() > kMostCachedBlocks) entries_.clear();
  std::vector<Entry>& entries = entries_[block.position.offset];
  FramePosition next = entries.empty() ? block.position : entries.back().position;
  while (block.steps.first + std::ssize(entries) <= step) {
    const Frame frame = read_frame(file_, next);
    next = frame.next;
    if (frame.kind != FrameKind::step && frame.position.offset != block.position.offset) continue;
    if (const auto head = unpack<StepHead>(frame.payload); head.step == block.steps.first + std::ssize(entries))
      entries.push_back({frame.position, head.state, head.chain});
  }
  return entries.at(step - block.steps.first);
}

bool Ledger::was_abandoned(int64_t step, Digest chain) const {
  return !is_live(step, chain) && std::ranges::any_of(index_.abandoned, [&](const StepBlock& block) {
    return block.steps.contains(step) && entry_in(block, step).chain == chain;
  });
}

void Ledger::require_whole(StepRange steps) const {
  for (int64_t step = std::max(steps.first, origin_.step + 1); step <= std::min(steps.last, last_attempted_step());
       ++step)
    entry(step);
}

bool Ledger::agrees_with_stored_index() const {
  if (scan_.damage || !LedgerIndex::read(file_)) return true;
  const Ledger indexed(file_.path(), Reading::indexed);
  // A running job may have appended meanwhile.
  return indexed.index_.end.offset > index_.end.offset || pack(indexed.index_) == pack(index_);
}

bool Ledger::is_whole_after(int64_t step) const {
  FramePosition first = step > origin_.step ? block_of(step).position : index_.origin;
  for (const StepBlock& block : index_.abandoned) {
    if (block.steps.last >= step && block.position.offset < first.offset) first = block.position;
  }
  const FrameScan rest = scan_frames(
      file_, [](const Frame&) {}, first);
  return !scan_.damage && !rest.damage && rest.end.offset >= scan_.end.offset;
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
  const std::optional<LedgerIndex> stored = LedgerIndex::read(file_);
  const int64_t known = stored && !stored->live.empty() ? stored->live.back().steps.last : 0;
  const std::string beyond =
      known <= last_step()
          ? ""
          : fmt::format(" (the run has gone on to step {}, which train --from its newest checkpoint keeps)", known);
  return fmt::format("{}: {}{}; it is whole up to step {}", file_.path().string(), *scan_.damage, beyond, last_step());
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
