#include "trainer/store/saver.h"

#include <algorithm>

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

void Saver::collect(Span span, int holder, int to, HostState* into) const {
  Group& group = team_.group();
  const StepOps& ops = stepper_.ops();
  std::vector<float> passing;
  for (int member = 0; member < group.size(); ++member) {
    if (group.index() != member && group.index() != to) continue;
    for_state_chunks(stepper_.partition().given_by(member, holder, span), [&](int64_t part, Span chunk) {
      if (group.index() != to) passing.resize(chunk.count);
      const auto values =
          group.index() != to ? std::span(passing) : into->part(part).subspan(chunk.first - span.first, chunk.count);
      const auto bytes = std::as_writable_bytes(values);
      if (group.index() == member) stepper_.backend().read(ops.held.within(chunk).part(part), bytes);
      if (group.index() != member) group.exchange({}, to, bytes, member);
      if (group.index() != to) group.exchange(bytes, to, {}, member);
    });
  }
}

void Saver::save(const std::vector<int>& holders, const Moment& moment, const Retention& retention) {
  settle();
  if (team_.ask([&](Journal& journal) { return journal.has_checkpoint(moment.step); })) return;
  Group& group = team_.group();
  const Layout& layout = stepper_.layout();
  const int holder = group.index_of(holders.front());
  Pending pending{moment, retention, group.seats()[holder].device, group.share(stepper_.scalars(), holder),
                  cut_into_parts(layout, part_bytes(plan_.config, stepper_.backend().gpu_stream() != nullptr),
                                 stepper_.ops().sharding.shards)};
  if (pending.part_ends.size() > 1) return save_parts(holders, std::move(pending));

  HostState* staged = nullptr;
  team_.write([&](Journal& journal) { journal.wait(); });
  team_.write([&](Journal& journal) {
    staged = &journal.stage();
    staged->scalars = pending.scalars;
    staged->values.resize(HostState::kParts * layout.size());
  });
  collect({0, layout.size()}, holder, team_.writer_index(), staged);
  team_.write([&](Journal& journal) { journal.save(moment, pending.replica, retention); });
}

void Saver::save_parts(const std::vector<int>& holders, Pending pending) {
  Group& group = team_.group();
  const StepOps& ops = stepper_.ops();
  const Path folder = plan_.folder.checkpoints() /
                      parts_folder_name(plan_.folder.checkpoint(pending.moment.step), pending.moment.state);
  team_.write([&](Journal& journal) {
    journal.wait();
    make_folder(folder);
  });
  const std::vector<bool>& sees = team_.sees_folder();
  const std::vector<StoredTensor> tensors = stored_tensors(ops.layout);
  for (int64_t part = 0, first = 0; part < std::ssize(pending.part_ends); first = pending.part_ends[part++]) {
    const StoredTensor& last = tensors[pending.part_ends[part] - 1];
    const Span span{tensors[first].offset, last.offset + last.size() - tensors[first].offset};
    const int holder = stepper_.partition().main_giver(group.index_of(holders[part % holders.size()]), span);
    const int owner = sees[holder] ? holder : team_.writer_index();
    group.together([&] {
      if (group.index() != owner) return;
      finish_own_part();
      staged_.header.state = pending.moment.state;
      staged_.header.tensors.assign(tensors.begin() + first, tensors.begin() + pending.part_ends[part]);
      // Growing would hold two copies.
      if (std::cmp_less(staged_.state.values.capacity(), HostState::kParts * span.count)) staged_.state = {};
      staged_.state.values.resize(HostState::kParts * span.count);
    });
    collect(span, holder, owner, &staged_.state);
    if (group.index() != owner) continue;
    writing_ = std::async(std::launch::async, [this, folder, part, parameters = ops.layout.size()] {
      return write_part(folder, part, staged_, parameters);
    });
  }
  pending_ = std::move(pending);
}

void Saver::finish_own_part() {
  if (writing_.valid()) written_ += writing_.get();
}

bool Saver::is_idle_within(double seconds) {
  const std::chrono::duration<double> patience(seconds);
  bool is_idle = !writing_.valid() || writing_.wait_for(patience) == std::future_status::ready;
  if (!pending_) team_.write([&](Journal& journal) { is_idle = journal.is_idle_within(patience); });
  return std::ranges::count(team_.group().gather(is_idle), false) == 0;
}

void Saver::poll() {
  if (pending_ && is_idle_within(0)) settle();
}

void Saver::settle() {
  if (!pending_) return;
  const Pending pending = *std::exchange(pending_, {});
  team_.group().together([&] { finish_own_part(); });
  Digest values = 0;
  for (const Digest theirs : team_.group().gather(std::exchange(written_, 0))) values += theirs;
  team_.write([&](Journal& journal) {
    journal.stage() = {pending.scalars, {}};
    journal.save(pending.moment, pending.replica, pending.retention, Parts{pending.part_ends, values});
  });
}

}  // namespace lockstep
