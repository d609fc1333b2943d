#include "checkpoint/state/checkpoint.h"

#include <algorithm>
#include <array>
#include <set>

#include "checkpoint/formats/hdf5.h"
#include "checkpoint/formats/seal.h"
#include "checkpoint/state/snapshot.h"
#include "kernels/support/text.h"
#include "kernels/support/value.h"

namespace lockstep {
namespace {

const std::array<std::string, HostState::kParts> kGroups = {"/weights", "/adam/m", "/adam/v"};
/// A row for each Extent, with its words.
const std::string kTable = "/extents";

void write_header(const Hdf5File& file, const CheckpointHeader& header, const StateScalars& scalars) {
  file.set_text("/", "kind", "checkpoint");
  file.set_integer("/", "format_version", kCheckpointFormatVersion);
  file.set_integer("/", "numerics_version", header.numerics_version);
  file.set_integer("/", "step", header.step);
  file.set_text("/", "state", hex(header.state));
  file.set_text("/", "chain", hex(header.chain));
  file.set_text("/", "replay_class", header.replay_class);
  file.set_text("/", "replica", header.replica);
  file.set_integer("/", "drill", header.drill ? 1 : 0);
  file.set_text("/", "setup", header.setup);
  file.set_text("/", "recipe", header.recipe);
  file.set_text("/", "lineage", header.lineage);
  file.set_text("/", "tensors", to_json(Value::list_of(header.tensors, [](const StoredTensor& t) {
                  return Value::map({{"name", t.name}, {"shape", Value::list_of(t.shape)}, {"offset", t.offset}});
                })));
  file.set_integer("/", "updates", scalars.updates);
  file.set_real("/", "loss_scale", scalars.loss_scale);
  file.set_integer("/", "calm_updates", scalars.calm_updates);
}

Digest digest_attribute(const Hdf5File& file, const std::string& object, const char* name) {
  return std::strtoull(file.text(object, name).c_str(), nullptr, 16);
}

void read_header(const Hdf5File& file, const Path& path, CheckpointHeader& header, StateScalars& scalars) {
  if (const std::string kind = file.text("/", "kind"); kind != "checkpoint")
    refuse("{}: is a {}, not a checkpoint", path.string(), kind);
  if (const int64_t version = file.integer("/", "format_version"); version > kCheckpointFormatVersion) {
    refuse("{}: has format version {}, and this Lockstep reads up to {}; use a newer one", path.string(), version,
           kCheckpointFormatVersion);
  }
  header.numerics_version = file.integer("/", "numerics_version");
  header.step = file.integer("/", "step");
  header.state = digest_attribute(file, "/", "state");
  header.chain = digest_attribute(file, "/", "chain");
  header.replay_class = file.text("/", "replay_class");
  header.replica = file.text("/", "replica");
  header.drill = file.integer("/", "drill") != 0;
  header.setup = file.text("/", "setup");
  header.recipe = file.text("/", "recipe");
  header.lineage = file.text("/", "lineage");
  scalars = {file.integer("/", "updates"), static_cast<float>(file.real("/", "loss_scale")),
             file.integer("/", "calm_updates")};
}

std::string part_name(int64_t number) { return fmt::format("part-{:04}.h5", number); }

std::vector<Extent> read_table(const Hdf5File& file, const Path& path) {
  const std::vector<int64_t> shape = file.shape_of(kTable);
  if (shape.size() != 2 || shape[0] < 0 || shape[1] != kWordsIn<Extent> ||
      std::cmp_greater(shape[0], std::filesystem::file_size(path) / sizeof(Extent)))
    fail(Exit::damaged, "{}: its table of extents is malformed", path.string());
  std::vector<Extent> extents(shape[0]);
  file.read_tensor(kTable, Type::int64, std::as_writable_bytes(std::span(extents)));
  return extents;
}

/// No link is followed. Without a table, the extents are left to be found in the files.
OpenCheckpoint read_root(const Path& path) {
  if (is_snapshot(path)) refuse("{}: is a snapshot of a PyTorch job, which only that job can load", path.string());
  check_seal(path);
  const Hdf5File file = Hdf5File::open_with_links(path);
  OpenCheckpoint opened{{}, {path, {}}};
  read_header(file, path, opened.header, opened.state.scalars);
  const int64_t parts = file.integer("/", "parts");
  if (parts <= 0) {
    opened.state.files = {path};
    return opened;
  }
  const std::string folder = file.text("/", "parts_folder");
  if (!folder.ends_with(".parts") || folder.find('/') != std::string::npos)
    fail(Exit::damaged, "{}: its parts do not lie in a folder beside it", path.string());
  const Path home = std::filesystem::canonical(path).parent_path();
  std::set<std::string> names;
  for (int64_t number = 0; number < parts; ++number) {
    const Path part = opened.state.files.emplace_back(home / *names.insert(folder + "/" + part_name(number)).first);
    if (!std::filesystem::exists(part))
      fail(Exit::damaged, "{}: its part {} is missing; keep that folder beside it", path.string(), part.string());
    if (std::filesystem::canonical(part) != part)
      fail(Exit::damaged, "{}: a symbolic link leads to its part {}; copy the part there", path.string(),
           part.string());
  }
  // Other programs do follow them.
  for (const auto& [name, target] : file.links()) {
    if (!names.contains(target) || name == kTable)
      fail(Exit::damaged, "{}: the link {} leads to none of its parts", path.string(), name);
  }
  if (file.integer("/", "format_version") > 1) opened.state.extents = read_table(file, path);
  return opened;
}

void sort_extents(std::vector<Extent>& extents) {
  std::ranges::sort(extents, {}, [](const Extent& extent) { return extent.span.first; });
}

/// As the files themselves have them.
std::vector<Extent> find_extents(const StoredState& state) {
  std::vector<Extent> extents;
  for (int64_t number = 0; number < std::ssize(state.files); ++number) {
    if (state.files[number] != state.name) check_seal(state.files[number]);
    const Hdf5File file = Hdf5File::open(state.files[number]);
    for (const std::string& name : file.children(kGroups[0])) {
      const std::string first = kGroups[0] + "/" + name;
      Extent& extent = extents.emplace_back(
          Extent{{file.integer(first, "offset"), StoredTensor{name, file.shape_of(first)}.size()}, number});
      for (int64_t part = 0; part < HostState::kParts; ++part) {
        const std::string object = kGroups.at(part) + "/" + name;
        extent.first_bytes.at(part) = file.first_byte_of(object, extent.span.count);
        extent.digests.at(part) = digest_attribute(file, object, "digest");
      }
    }
  }
  sort_extents(extents);
  return extents;
}

void check_extents(const OpenCheckpoint& opened) {
  const StoredState& state = opened.state;
  std::vector<int64_t> sizes, rooms;
  for (const std::string& file : state.files) {
    sizes.push_back(static_cast<int64_t>(std::filesystem::file_size(file)));
    rooms.push_back(sizes.back() / size_of(Type::fp32) / HostState::kParts);
  }
  for (int64_t end = 0; const auto& [span, file, first_bytes, digests] : state.extents) {
    const bool fits = span.first == end && file >= 0 && file < std::ssize(sizes) && span.count > 0 &&
                      span.count <= rooms[file] && std::ranges::min(first_bytes) >= 0 &&
                      std::ranges::max(first_bytes) <= sizes[file] - span.count * size_of(Type::fp32);
    if (!fits) fail(Exit::damaged, "{}: the values from parameter {} on do not fit their place", state.name, end);
    rooms[file] -= span.count;
    end = span.end();
  }
  if (state.digest() != opened.header.state)
    fail(Exit::damaged, "{}: its tensors do not add up to its state's digest", state.name);
}

void add_groups(const Hdf5File& file) {
  file.add_group("/adam");
  for (const std::string& group : kGroups) file.add_group(group);
}

/// As part of a state of so many parameters, in the file of that number.
std::vector<Extent> write_tensors(const Hdf5File& file, int64_t number, const Checkpoint& some, int64_t parameters) {
  std::vector<Extent> extents;
  for (int64_t staged = 0; const StoredTensor& tensor : some.header.tensors) {
    Extent& extent = extents.emplace_back(Extent{{tensor.offset, tensor.size()}, number});
    for (int64_t part = 0; part < HostState::kParts; ++part) {
      const std::string object = kGroups.at(part) + "/" + tensor.name;
      const auto values = std::span(some.state.values).subspan(part * some.state.parameters() + staged, tensor.size());
      extent.digests.at(part) = digest_on_host(values, part * parameters + tensor.offset);
      file.write_floats(object, tensor.shape, values);
      file.set_integer(object, "offset", tensor.offset);
      file.set_text(object, "digest", hex(extent.digests.at(part)));
      extent.first_bytes.at(part) = file.first_byte_of(object, tensor.size());
    }
    staged += tensor.size();
  }
  return extents;
}

std::vector<Extent> list_parts(const Hdf5File& file, const std::string& folder, const Checkpoint& checkpoint) {
  std::vector<Extent> extents = checkpoint.parts->extents;
  sort_extents(extents);
  file.set_text("/", "parts_folder", folder);
  file.write_tensor(kTable, Type::int64, {std::ssize(extents), kWordsIn<Extent>}, std::as_bytes(std::span(extents)));
  for (size_t i = 0; checkpoint.parts->have_tensors && i < extents.size(); ++i) {
    for (const std::string& group : kGroups)
      file.add_link(group + "/" + checkpoint.header.tensors[i].name, folder + "/" + part_name(extents[i].file));
  }
  return extents;
}

void write_unsealed(const Path& path, const std::string& parts_folder, const Checkpoint& checkpoint) {
  const auto& [header, state, parts] = checkpoint;
  Hdf5File file = Hdf5File::create(path, kSealBytes);
  write_header(file, header, state.scalars);
  file.set_integer("/", "parts", parts ? parts->count : 0);
  if (!parts || parts->have_tensors) add_groups(file);
  const StoredState written{
      {},
      state.scalars,
      {},
      parts ? list_parts(file, parts_folder, checkpoint) : write_tensors(file, 0, checkpoint, state.parameters())};
  file.close();
  if (written.digest() != header.state) {
    fail(Exit::hardware,
         "checkpoint {} was not written: {} gave its state the digest {}, but the copy taken from it has {}",
         header.step, parts ? "the run" : header.replica, hex(header.state), hex(written.digest()));
  }
}

}  // namespace

StoredTensor StoredTensor::of_range(Span span) { return {fmt::format("{:012}", span.first), {span.count}, span.first}; }

int64_t StoredTensor::size() const {
  int64_t size = 1;
  for (const int64_t extent : shape) {
    if (__builtin_mul_overflow(size, extent, &size)) return -1;
  }
  return size;
}

void write_checkpoint(const Path& path, const Checkpoint& checkpoint) {
  const std::string folder = parts_folder_name(path, checkpoint.header.state);
  write_sealed(path, [&](const Path& temporary) { write_unsealed(temporary, folder, checkpoint); });
}

std::string parts_folder_name(const Path& checkpoint, Digest state) {
  return snapshot_parts(checkpoint, state).filename();
}

std::vector<Extent> write_part(const Path& folder, int64_t number, const Checkpoint& some, int64_t parameters) {
  std::vector<Extent> extents;
  write_sealed(folder / part_name(number), [&](const Path& temporary) {
    Hdf5File file = Hdf5File::create(temporary, kSealBytes);
    file.set_text("/", "kind", "part of a checkpoint");
    file.set_text("/", "state", hex(some.header.state));
    add_groups(file);
    extents = write_tensors(file, number, some, parameters);
    file.close();
  });
  return extents;
}

OpenCheckpoint open_checkpoint(const Path& path) {
  OpenCheckpoint opened = read_root(path);
  if (opened.state.extents.empty()) opened.state.extents = find_extents(opened.state);
  check_extents(opened);
  return opened;
}

OpenCheckpoint verify_checkpoint(const Path& path) {
  OpenCheckpoint opened = read_root(path);
  const std::vector<Extent> table = std::exchange(opened.state.extents, find_extents(opened.state));
  if (!table.empty() && table != opened.state.extents)
    fail(Exit::damaged, "{}: its parts are not those that it lists", path.string());
  check_extents(opened);
  opened.state.check_values();
  return opened;
}

CheckpointHeader read_header(const Path& path, bool verifies) {
  return is_snapshot(path) ? open_snapshot(path, verifies)
                           : (verifies ? verify_checkpoint : open_checkpoint)(path).header;
}

Checkpoint read_checkpoint(const Path& path) {
  const OpenCheckpoint opened = verify_checkpoint(path);
  Checkpoint checkpoint{opened.header, read_whole(opened.state.source())};
  if (checkpoint.state.digest() != opened.header.state)
    fail(Exit::damaged, "{}: changed as it was read", path.string());
  return checkpoint;
}

}  // namespace lockstep
