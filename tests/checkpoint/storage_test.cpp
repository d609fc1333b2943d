#include <numeric>
#include <random>

#include "checkpoint/run/folder.h"
#include "checkpoint/state/schedule.h"
#include "tests/support.h"

namespace lockstep {
namespace {

StepRecord step_after(Digest chain, int64_t step, Digest state) {
  StepRecord record;
  record.step = step;
  record.state = state;
  record.microbatches = {{0, 0, {.digest = state + 1, .tensors = {1, 2}}}};
  record.ranks.resize(1);
  record.chain = next_chain(chain, record);
  return record;
}

/// Returns the file's size after the launch and after each of four steps.
std::vector<size_t> write_ledger(const Path& path) {
  LaunchRecord launch;
  launch.seats = {{0, {"node1/cpu0"}}};
  LedgerWriter writer(path, {.state = 100, .tensors = {"a", "b"}}, launch);
  std::vector<size_t> sizes = {file_size(path)};
  Digest chain = first_chain(0, 100);
  for (int64_t step = 1; step <= 4; ++step) {
    const StepRecord record = step_after(chain, step, 100 + step);
    writer.append(record);
    chain = record.chain;
    sizes.push_back(file_size(path));
  }
  return sizes;
}

TEST(Ledger, DropsATornTailOfAnyLengthAndGoesOn) {
  const TemporaryFolder folder;
  const std::vector<size_t> sizes = write_ledger(folder / "whole");
  const std::string bytes = read_all(folder / "whole");
  for (size_t length = sizes[2]; length <= bytes.size(); ++length) {
    const Path path = folder.write("torn", bytes.substr(0, length));
    const Ledger ledger(path);
    ASSERT_FALSE(ledger.damage());
    const int64_t last = ledger.last_step();
    ASSERT_EQ(last, std::ranges::upper_bound(sizes, length) - sizes.begin() - 1);
    LedgerWriter(path, ledger).append(step_after(ledger.chain_at(last), last + 1, 7));
    ASSERT_EQ(Ledger(path).state_at(last + 1), 7);
  }
  const Ledger after_power_cut(folder.write("zeros", bytes.substr(0, sizes[3]) + std::string(700, '\0')));
  EXPECT_FALSE(after_power_cut.damage());
  EXPECT_EQ(after_power_cut.last_step(), 3);
}

TEST(Ledger, ReportsAFlippedBitAnywhereAndAMissingRecord) {
  const TemporaryFolder folder;
  const std::vector<size_t> sizes = write_ledger(folder / "whole");
  const std::string bytes = read_all(folder / "whole");
  const auto is_damaged = [&](const std::string& content) {
    return fails_with(Exit::damaged, "spoiled", [&] { Ledger(folder.write("spoiled", content)).require_whole(); });
  };
  for (size_t at = 0; at < bytes.size(); ++at) {
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    ASSERT_TRUE(is_damaged(flipped)) << at;
  }
  EXPECT_TRUE(is_damaged(bytes.substr(0, sizes[1]) + bytes.substr(sizes[2])));
  EXPECT_TRUE(is_damaged(bytes.substr(0, sizes[1]) + std::string(sizes[2] - sizes[1], '\0') + bytes.substr(sizes[2])));
}

TEST(Ledger, ReportsAStepThatNamesWhatIsNotThere) {
  const std::vector<std::function<void(StepRecord&)>> forgeries = {
      [](StepRecord& r) { r.ranks[0].rank = r.microbatches[0].rank = 1; },
      [](StepRecord& r) { r.microbatches[0].rank = 1; }, [](StepRecord& r) { r.microbatches[0].microbatch = 1; },
      [](StepRecord& r) {
        r.rechecks = {{1, 0, {}}};
      },
      [](StepRecord& r) { r.shards.resize(2); }};
  for (const auto& forge : forgeries) {
    const TemporaryFolder folder;
    const Path path = folder / "ledger";
    write_ledger(path);
    const Ledger before(path);
    StepRecord record = step_after(before.chain_at(4), 5, 7);
    forge(record);
    LedgerWriter(path, before).append(record);
    EXPECT_TRUE(fails_with(Exit::damaged, "whole up to step 4", [&] { Ledger(path).require_whole(); }));
  }
}

TEST(Ledger, KeepsAnAbandonedBranchOffTheLiveOne) {
  const TemporaryFolder folder;
  const Path path = folder / "ledger";
  write_ledger(path);
  const Ledger before(path);
  LedgerWriter writer(path, before);
  writer.append(Note{4, Note::Kind::incident});
  writer.append(Note{4, Note::Kind::validation});
  writer.branch_after(2);
  writer.append(step_after(before.chain_at(2), 3, 999));
  writer.append_discarded(step_after(0, 4, 5));
  const Ledger after(path);
  EXPECT_EQ(after.last_step(), 3);
  EXPECT_EQ(after.last_attempted_step(), 4);
  EXPECT_EQ(after.step(3).state, 999);
  EXPECT_TRUE(after.is_live(2, before.chain_at(2)));
  EXPECT_FALSE(after.is_live(3, before.chain_at(3)));
  EXPECT_TRUE(after.was_abandoned(3, before.chain_at(3)));
  EXPECT_EQ(after.notes(Note::Kind::incident).size(), 1);
  EXPECT_TRUE(after.notes(Note::Kind::validation).empty());
}

TEST(Ledger, KnowsWhatAnAuditStillOwesAndHowFarTheRunIsVerified) {
  const TemporaryFolder folder;
  const Path path = folder / "ledger";
  write_ledger(path);
  LedgerWriter writer(path, Ledger(path));
  EXPECT_TRUE(Ledger(path).unaudited().empty());
  using Kind = AuditMark::Kind;
  for (const AuditMark mark : {AuditMark{Kind::owed, 4}, {Kind::verified, 1}, {Kind::audited, 3}}) writer.append(mark);
  EXPECT_EQ(describe(Ledger(path).unaudited()), "steps 2, 4");
  EXPECT_EQ(Ledger(path).verified_step(), 1);
  writer.branch_after(3);
  writer.append(step_after(Ledger(path).chain_at(3), 4, 999));
  EXPECT_EQ(describe(Ledger(path).unaudited()), "step 2");
}

/// All that a reader can be asked, at a sample of the steps.
Bytes answers_of(const Ledger& ledger) {
  Packer all;
  all(ledger.last_attempted_step(), ledger.verified_step(), ledger.unverified(), ledger.unaudited(), ledger.branches(),
      ledger.launches(), ledger.notes(Note::Kind::incident).size(),
      ledger.notes(Note::Kind::anomaly, {50, 900}).size());
  for (int64_t step = 1; step <= ledger.last_step(); step += 7)
    all(ledger.step(step), ledger.chain_at(step), ledger.launch_of(step).unix_time, ledger.skips_until(step));
  return all.take();
}

TEST(Ledger, AnswersFromItsIndexAsFromEveryFrame) {
  const TemporaryFolder folder;
  const Path path = folder / "ledger";
  write_ledger(path);
  Ledger follower(path);
  LedgerWriter writer(path, follower);
  std::mt19937 random(1);
  std::vector<Digest> chains = {follower.chain_at(0)};
  for (int64_t step = 1; step <= 4; ++step) chains.push_back(follower.chain_at(step));
  std::vector<std::pair<int64_t, Digest>> abandoned;
  for (int event = 1; event <= 12'000; ++event) {
    const int64_t last = std::ssize(chains) - 1, some = 1 + static_cast<int64_t>(random() % last);
    StepRecord record = step_after(chains.back(), last + 1, random());
    record.skipped = random() % 3 == 0;
    if (random() % 20 == 0) writer.append_discarded(record);
    writer.append(record);
    chains.push_back(record.chain);
    if (random() % 9 == 0) writer.append(AuditMark{static_cast<AuditMark::Kind>(random() % 3), some});
    if (random() % 50 == 0) writer.append(Note{some, static_cast<Note::Kind>(random() % 4)});
    if (event % 1700 == 0) writer.append(LaunchRecord{event, "", "", "", false, follower.launches()[0].seats, "", {}});
    if (event % 1300 == 0) {
      abandoned.emplace_back(last, chains[last]);
      chains.resize(last - 200 - random() % 600);
      writer.branch_after(std::ssize(chains) - 1);
    }
    if (event % 2500 != 0) continue;
    follower.catch_up();
    follower.store_index();
  }
  ASSERT_TRUE(LedgerIndex::read(File::open(path)));
  const Ledger indexed(path, Ledger::Reading::indexed);
  EXPECT_EQ(answers_of(indexed), answers_of(Ledger(path)));
  for (int64_t step = 0; step < std::ssize(chains); ++step) ASSERT_EQ(indexed.chain_at(step), chains[step]);
  for (const auto& [step, chain] : abandoned) EXPECT_TRUE(indexed.was_abandoned(step, chain));

  EXPECT_TRUE(Ledger(path).agrees_with_stored_index());
  LedgerIndex wrong = LedgerIndex::read(File::open(path)).value();
  wrong.skipped.erase(wrong.skipped.begin());
  wrong.write(path);
  EXPECT_FALSE(Ledger(path).agrees_with_stored_index());
}

Checkpoint small_checkpoint() {
  Checkpoint checkpoint;
  checkpoint.state = {{5, 1024, 3}, std::vector<float>(3 * 10)};
  std::iota(checkpoint.state.values.begin(), checkpoint.state.values.end(), -4.F);
  checkpoint.header.step = 7;
  checkpoint.header.state = checkpoint.state.digest();
  checkpoint.header.chain = ~Digest{0};
  checkpoint.header.tensors = {{"matrix", {2, 3}, 0}, {"bias", {4}, 6}};
  return checkpoint;
}

TEST(Checkpoint, ComesBackWholeAndIsWrittenReproducibly) {
  const TemporaryFolder folder;
  const Checkpoint written = small_checkpoint();
  write_checkpoint(folder / "a.h5", written);
  write_checkpoint(folder / "b.h5", written);
  const Checkpoint read = read_checkpoint(folder / "a.h5");
  EXPECT_EQ(read.state.values, written.state.values);
  EXPECT_EQ(read.state.digest(), written.header.state);
  EXPECT_EQ(read.header.chain, written.header.chain);
  EXPECT_EQ(read_all(folder / "a.h5"), read_all(folder / "b.h5"));
}

TEST(Checkpoint, IsReadByRangeFromPartsThatHoldRanges) {
  const TemporaryFolder folder;
  Checkpoint root = small_checkpoint();
  const HostState whole = root.state;
  const Path parts = folder / parts_folder_name(folder / "a.h5", root.header.state);
  make_folder(parts);
  root.parts = Parts{2, {}, false};
  for (int64_t number = 0; const auto& spans : {std::vector<Span>{{0, 2}, {5, 3}}, {{2, 3}, {8, 2}}}) {
    Checkpoint some;
    for (const Span span : spans) some.header.tensors.push_back(StoredTensor::of_range(span));
    for (int64_t part = 0; part < HostState::kParts; ++part) {
      for (const Span span : spans)
        std::copy_n(&whole.values[10 * part + span.first], span.count, std::back_inserter(some.state.values));
    }
    std::ranges::copy(write_part(parts, number++, some, 10), std::back_inserter(root.parts->extents));
  }
  write_checkpoint(folder / "a.h5", root);
  EXPECT_EQ(read_checkpoint(folder / "a.h5").state.values, whole.values);
  std::vector<float> range(6);
  open_checkpoint(folder / "a.h5").state.source().read(1, {3, 6}, range);
  EXPECT_EQ(range, (std::vector<float>{9, 10, 11, 12, 13, 14}));

  root.parts->extents[1].first_bytes[0] += 4;
  write_checkpoint(folder / "a.h5", root);
  EXPECT_TRUE(fails_with(Exit::damaged, "not those that it lists", [&] { verify_checkpoint(folder / "a.h5"); }));
}

TEST(Checkpoint, IsDamagedByAnyChangeToDataOrMetadata) {
  const TemporaryFolder folder;
  write_checkpoint(folder / "whole.h5", small_checkpoint());
  const std::string bytes = read_all(folder / "whole.h5");
  for (size_t at = 0; at < bytes.size(); at += 13) {
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    for (const std::string& content : {flipped, bytes.substr(0, at)}) {
      ASSERT_TRUE(fails_with(Exit::damaged, "bad.h5", [&] { read_checkpoint(folder.write("bad.h5", content)); })) << at;
    }
  }
}

TEST(Checkpoint, IsNotWrittenFromACopyThatFailsTheStatesDigest) {
  const TemporaryFolder folder;
  Checkpoint checkpoint = small_checkpoint();
  checkpoint.state.values[17] += 1;
  EXPECT_TRUE(fails_with(Exit::hardware, "was not written", [&] { write_checkpoint(folder / "a.h5", checkpoint); }));
  EXPECT_TRUE(std::filesystem::is_empty(folder / ""));
}

std::vector<int64_t> due_steps(CheckpointSchedule schedule, int64_t last, const std::set<int64_t>& troubled = {}) {
  std::vector<int64_t> due;
  for (int64_t step = 1; step <= last; ++step) {
    if (troubled.contains(step)) schedule.notice_trouble();
    if (schedule.is_due(step)) due.push_back(step);
  }
  return due;
}

TEST(Schedule, HalvesWithTroubleAndDoublesBackInCalm) {
  EXPECT_EQ(due_steps({16, 0}, 50), (std::vector<int64_t>{16, 32, 48}));
  EXPECT_EQ(due_steps({16, 0}, 96, {17, 18, 19, 20, 21}),
            (std::vector<int64_t>{16, 20, 21, 22, 23, 24, 26, 28, 32, 40, 48, 64, 80, 96}));
}

TEST(Schedule, ClosesInOnTheFocus) {
  EXPECT_EQ(due_steps({32, 60}, 96), (std::vector<int64_t>{32, 43, 51, 55, 57, 58, 59, 60, 64, 96}));
}

TEST(Retention, ThinsOldCheckpointsToDoublingDistances) {
  std::vector<int64_t> steps;
  for (int64_t step = 0; step <= 100'000; step += 10) {
    steps.push_back(step);
    for (const int64_t gone : expendable_checkpoints(steps, 3, {770})) std::erase(steps, gone);
    ASSERT_LE(steps.size(), 2 * std::bit_width(static_cast<uint64_t>(step / 10)) + 3);
    // No state is further from the checkpoint before it than from the present.
    for (size_t i = 1; i < steps.size(); ++i) ASSERT_LE(steps[i] - steps[i - 1], step - steps[i] + 10);
  }
  for (const int64_t kept : {0, 770, 99'980, 99'990, 100'000}) EXPECT_EQ(std::ranges::count(steps, kept), 1);
  EXPECT_TRUE(expendable_checkpoints({0, 1, 2, 3, 4, 5, 6, 7, 8}, std::nullopt, {}).empty());
}

}  // namespace
}  // namespace lockstep
