#include "trainer/store/saver.h"

#include <algorithm>

#include "checkpoint/state/schedule.h"

namespace lockstep {
namespace {

/// A CPU's staged copy competes with the model for memory, and a GPU's does not.
constexpr int64_t kCpuPartMib = 512;
constexpr int64_t kGpuPartMib = 4096;
constexpr int64_t kBytesEach = HostState::kParts * sizeof(float);

}  // namespace

int64_t part_bytes(const Config& config, bool on_gpu) {
  return (config.checkpoint.part_mib > 0 ? config.checkpoint.part_mib : on_gpu ? kGpuPartMib : kCpuPartMib) << 20;
}

std::vector<int64_t> cut_into_parts(const Layout& layout, int64_t most_bytes, int shards) {
  const int64_t size = shard_size_for(layout.size(), shards);
  std::vector<int64_t> ends;
  int64_t first = 0;
  for (const Parameter& p : layout.parameters()) {
    const bool is_full = (p.offset + p.size() - first) * kBytesEach > most_bytes;
    if (p.offset == first || (!is_full && p.offset / size == first / size)) continue;
    ends.push_back(p.index);
    first = p.offset;
  }
  ends.push_back(std::ssize(layout.parameters()));
  return ends;
}

void Saver::collect(Span span, int holder, int to) {
  Group& group = team_.group();
  const StepOps& ops = stepper_.ops();
  std::vector<float> passing;
  for (int member = 0; member < group.size(); ++member) {
    if (group.index() != member && group.index() != to) continue;
    for_state_chunks(stepper_.partition().given_by(member, holder, span), [&](int64_t part, Span chunk) {
      if (group.index() != to) passing.resize(chunk.count);
      const auto values = group.index() != to ? std::span(passing)
                                              : staged_.state.part(part).subspan(chunk.first - span.first, chunk.count);
      const auto bytes = std::as_writable_bytes(values);
      if (group.index() == member) stepper_.backend().read(ops.held.within(chunk).part(part), bytes);
      if (group.index() != member) group.exchange({}, to, bytes, member);
      if (group.index() != to) group.exchange(bytes, to, {}, member);
    });
  }
}

void Saver::save(const RunPosition& position, const Retention& retention) {
  settle();
  const Path path = plan_.folder.checkpoint(position.result.step);
  if (team_.ask([&](RunWriter&) { return std::filesystem::exists(path); })) return;
  Group& group = team_.group();
  const StepOps& ops = stepper_.ops();
  const int first_holder = group.index_of(position.holders.front());
  const Path folder = path.parent_path() / parts_folder_name(path, position.result.state);
  part_ends_ = cut_into_parts(ops.layout, part_bytes(plan_.config, ops.inputs.on_gpu), ops.sharding.shards);
  const bool is_inside_root = part_ends_.size() == 1;
  retention_ = retention;
  team_.write([&](RunWriter& writer) {
    header_ = writer.header();
    header_.step = position.result.step;
    header_.state = position.result.state;
    header_.chain = position.chain;
    header_.replica = group.seats()[first_holder].device.name;
    if (!is_inside_root) make_folder(folder);
  });
  const StateScalars scalars = group.share(stepper_.scalars(), first_holder);
  const std::vector<StoredTensor> tensors = stored_tensors(ops.layout);
  for (int64_t part = 0, first = 0; part < std::ssize(part_ends_); first = part_ends_[part++]) {
    const StoredTensor& last = tensors[part_ends_[part] - 1];
    const Span span{tensors[first].offset, last.offset + last.size() - tensors[first].offset};
    const int holder =
        stepper_.partition().main_giver(group.index_of(position.holders[part % position.holders.size()]), span);
    const int owner = !is_inside_root && team_.sees_folder()[holder] ? holder : team_.writer_index();
    group.run_checked([&] {
      if (group.index() != owner) return;
      finish_own_write();
      staged_.header.state = position.result.state;
      staged_.header.tensors.assign(tensors.begin() + first, tensors.begin() + part_ends_[part]);
      // Growing would hold two copies.
      if (std::cmp_less(staged_.state.values.capacity(), HostState::kParts * span.count)) staged_.state = {};
      staged_.state.values.resize(HostState::kParts * span.count);
    });
    collect(span, holder, owner);
    if (group.index() != owner || is_inside_root) continue;
    writing_ = std::async(std::launch::async, write_part, folder, part, std::cref(staged_), ops.layout.size());
  }
  staged_.state.scalars = scalars;
  stage_ = Stage::parts;
  if (is_inside_root) advance();
}

/// A staged copy that fails its digest is one more alarm, and `record` goes on after alarms.
void Saver::finish_own_write() {
  try {
    if (writing_.valid()) written_ += writing_.get();
  } catch (const Error& error) {
    if (error.exit() != Exit::hardware || plan_.config.guard.action != GuardAction::record) throw;
    team_.console().say("alarm: {}", error.what());
  }
}

void Saver::advance() {
  team_.group().run_checked([&] { finish_own_write(); });
  stage_ = stage_ == Stage::parts ? Stage::root : Stage::idle;
  if (stage_ == Stage::idle) return;
  Parts parts{part_ends_};
  for (const Digest theirs : team_.group().gather(std::exchange(written_, 0))) parts.values += theirs;
  team_.write([&](RunWriter& writer) {
    staged_.header = header_;
    staged_.parts = parts.ends.size() > 1 ? std::optional(parts) : std::nullopt;
    writing_ = std::async(std::launch::async, [this, &writer] {
      // A checkpoint must never be on disk without the records that lead to it.
      writer.sync();
      write_checkpoint(plan_.folder.checkpoint(header_.step), staged_);
      prune(retention_, header_.step);
      return Digest{0};
    });
  });
}

void Saver::prune(const Retention& retention, int64_t newest) const {
  const std::vector<int64_t> steps = plan_.folder.checkpoint_steps();
  std::set<int64_t> pinned = {newest};
  for (const int64_t state : retention.pinned) {
    if (const auto after = std::ranges::upper_bound(steps, state); after != steps.begin()) pinned.insert(*(after - 1));
  }
  for (const int64_t step : expendable_checkpoints(steps, retention.newest, pinned))
    plan_.folder.remove_checkpoint(step);
}

bool Saver::is_idle_within(double seconds) {
  const bool is_idle =
      !writing_.valid() || writing_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
  return std::ranges::count(team_.group().gather(is_idle), false) == 0;
}

void Saver::poll() {
  if (stage_ != Stage::idle && is_idle_within(0)) advance();
}

void Saver::settle() {
  while (stage_ != Stage::idle) advance();
}

}  // namespace lockstep
