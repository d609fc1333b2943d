#include "trainer/store/saver.h"

#include <algorithm>

#include "checkpoint/state/schedule.h"

namespace lockstep {
namespace {

/// A CPU's staged copy competes with the model for memory, and a GPU's does not.
constexpr int64_t kCpuPartMib = 512;
constexpr int64_t kGpuPartMib = 4096;
constexpr int64_t kBytesEach = HostState::kParts * sizeof(float);

using Part = std::vector<StoredTensor>;

std::vector<Part> parts_of_tensors(const StepOps& ops, int64_t most) {
  const int64_t shard = shard_size_for(ops.layout.size(), ops.sharding.shards);
  std::vector<Part> parts;
  for (int64_t first = 0; const StoredTensor& tensor : stored_tensors(ops.layout)) {
    if (parts.empty() || tensor.offset + tensor.size() - first > most || tensor.offset / shard != first / shard) {
      parts.emplace_back();
      first = tensor.offset;
    }
    parts.back().push_back(tensor);
  }
  return parts;
}

/// Every owner's first part comes before any second one, so that the groups take turns.
std::vector<Part> parts_of_shards(const StepOps& ops, int64_t most) {
  const int64_t shards = ops.sharding.shards;
  std::vector<Part> parts;
  std::vector<int64_t> taken(shards);
  for (auto [span, owner] : ops.map.within({0, ops.layout.size()})) {
    while (span.count > 0) {
      const int64_t number = taken[owner] / most, count = std::min(span.count, most - taken[owner] % most);
      parts.resize(std::max(std::ssize(parts), (number + 1) * shards));
      parts[number * shards + owner].push_back(StoredTensor::of_range({span.first, count}));
      taken[owner] += count;
      span = {span.first + count, span.count - count};
    }
  }
  std::erase_if(parts, [](const Part& part) { return part.empty(); });
  return parts;
}

}  // namespace

int64_t part_bytes(const Config& config, const StepOps& ops) {
  if (config.checkpoint.part_mib > 0) return config.checkpoint.part_mib << 20;
  return ops.inputs.on_gpu ? kGpuPartMib << 20
                           : (kCpuPartMib << 20) / (ops.sharding.gathers() ? ops.sharding.shards : 1);
}

std::vector<Part> cut_into_parts(const StepOps& ops, int64_t most_bytes) {
  return (ops.sharding.gathers() ? parts_of_shards : parts_of_tensors)(ops,
                                                                       std::max<int64_t>(most_bytes / kBytesEach, 1));
}

void Saver::make_room(const Part& tensors) {
  size_t size = 0;
  for (const StoredTensor& tensor : tensors) size += HostState::kParts * tensor.size();
  staged_.header.tensors = tensors;
  // Growing would hold two copies.
  if (staged_.state.values.capacity() < size) staged_.state = {};
  staged_.state.values.resize(size);
}

void Saver::collect(const Part& tensors, int holder, int to) {
  Group& group = team_.group();
  std::vector<float> passing;
  for (int64_t staged = 0; const StoredTensor& tensor : tensors) {
    for (const Segment& given : stepper_.partition().givers(holder, {tensor.offset, tensor.size()})) {
      const int member = given.owner;
      if (group.index() != member && group.index() != to) continue;
      for_state_chunks(given.span, [&](int64_t part, Span chunk) {
        if (group.index() != to) passing.resize(chunk.count);
        const auto values = group.index() != to
                                ? std::span(passing)
                                : staged_.state.part(part).subspan(staged + chunk.first - tensor.offset, chunk.count);
        const auto bytes = std::as_writable_bytes(values);
        if (group.index() == member) stepper_.backend().read(stepper_.ops().view_of(chunk).part(part), bytes);
        if (group.index() != member) group.exchange({}, to, bytes, member);
        if (group.index() != to) group.exchange(bytes, to, {}, member);
      });
    }
    staged += tensor.size();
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
  const std::vector<Part> parts = cut_into_parts(ops, part_bytes(plan_.config, ops));
  parts_.reset();
  if (parts.size() > 1 || ops.sharding.gathers()) parts_ = Parts{std::ssize(parts), {}, !ops.sharding.gathers()};
  retention_ = retention;
  team_.write([&](RunWriter& writer) {
    header_ = writer.header();
    header_.step = position.result.step;
    header_.state = position.result.state;
    header_.chain = position.chain;
    header_.replica = group.seats()[first_holder].device.name;
    if (parts_) make_folder(folder);
  });
  const StateScalars scalars = group.share(stepper_.scalars(), first_holder);
  // No member waits for a part that it has nothing to do with.
  DeferredFailure failure;
  for (int64_t number = 0; number < std::ssize(parts); ++number) {
    const StoredTensor& middle = parts[number][parts[number].size() / 2];
    const int turn = group.index_of(position.holders[number % position.holders.size()]);
    const int giver = stepper_.partition().givers(turn, {middle.offset + middle.size() / 2, 1}).front().owner;
    const int owner = parts_ && team_.sees_folder()[giver] ? giver : team_.writer_index();
    if (group.index() == owner) {
      failure.run([&] { finish_own_write(); });
      staged_.header.state = position.result.state;
      make_room(parts[number]);
    }
    collect(parts[number], turn, owner);
    if (group.index() != owner || !parts_ || failure) continue;
    writing_ = std::async(std::launch::async, write_part, folder, number, std::cref(staged_), ops.layout.size());
  }
  failure.raise(group);
  staged_.state.scalars = scalars;
  stage_ = Stage::parts;
  if (!parts_) advance();
}

/// A staged copy that fails its digest is one more alarm, and `record` goes on after alarms.
void Saver::finish_own_write() {
  try {
    if (writing_.valid()) append(written_, writing_.get());
  } catch (const Error& error) {
    if (error.exit() != Exit::hardware || plan_.config.guard.action != GuardAction::record) throw;
    team_.console().say("alarm: {}", error.what());
  }
}

void Saver::advance() {
  team_.group().run_checked([&] { finish_own_write(); });
  stage_ = stage_ == Stage::parts ? Stage::root : Stage::idle;
  if (stage_ == Stage::idle) return;
  for (const auto& theirs : team_.group().gather(std::exchange(written_, {}), team_.writer_index())) {
    if (parts_) append(parts_->extents, theirs);
  }
  team_.write([&](RunWriter& writer) {
    staged_.header = header_;
    staged_.parts = parts_;
    writing_ = std::async(std::launch::async, [this, &writer] {
      // A checkpoint must never be on disk without the records that lead to it.
      writer.sync();
      write_checkpoint(plan_.folder.checkpoint(header_.step), staged_);
      prune(retention_, header_.step);
      return std::vector<Extent>();
    });
  });
}

void Saver::prune(const Retention& retention, int64_t newest) const {
  if (!retention.newest) return;
  const std::vector<int64_t> steps = plan_.folder.checkpoint_steps();
  std::set<int64_t> pinned = {newest};
  for (const int64_t state : retention.pinned) {
    if (const auto after = std::ranges::upper_bound(steps, state); after != steps.begin()) pinned.insert(*(after - 1));
  }
  plan_.folder.remove_checkpoints(expendable_checkpoints(steps, retention.newest, pinned));
}

bool Saver::is_idle_within(double seconds) {
  const bool is_idle =
      !writing_.valid() || writing_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
  return !team_.group().any(!is_idle);
}

void Saver::poll() {
  if (stage_ != Stage::idle && is_idle_within(0)) advance();
}

void Saver::settle() {
  while (stage_ != Stage::idle) advance();
}

}  // namespace lockstep
