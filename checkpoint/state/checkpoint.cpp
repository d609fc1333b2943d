#include "checkpoint/state/checkpoint.h"

#include <algorithm>
#include <array>
#include <set>

#include "checkpoint/formats/hdf5.h"
#include "checkpoint/formats/seal.h"
#include "kernels/support/text.h"

namespace lockstep {
namespace {

const std::array<std::string, HostState::kParts> kGroups = {"/weights", "/adam/m", "/adam/v"};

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

int64_t parameters_in(const std::vector<StoredTensor>& tensors) {
  return tensors.empty() ? 0 : tensors.back().offset + tensors.back().size();
}

std::string part_name(int64_t number) { return fmt::format("part-{:04}.h5", number); }

/// The files that hold the tensors, with their seals checked. No link is followed.
std::vector<Path> read_root(const Path& path, Checkpoint& checkpoint) {
  check_seal(path);
  const Hdf5File file = Hdf5File::open_with_links(path);
  read_header(file, path, checkpoint.header, checkpoint.state.scalars);
  const int64_t parts = file.integer("/", "parts");
  if (parts <= 0) return {path};
  const std::string folder = file.text("/", "parts_folder");
  if (!folder.ends_with(".parts") || folder.find('/') != std::string::npos)
    fail(Exit::damaged, "{}: its parts do not lie in a folder beside it", path.string());
  const Path home = std::filesystem::canonical(path).parent_path();
  std::vector<Path> paths;
  std::set<std::string> names;
  for (int64_t number = 0; number < parts; ++number) {
    const Path& part = paths.emplace_back(home / *names.insert(folder + "/" + part_name(number)).first);
    if (!std::filesystem::exists(part))
      fail(Exit::damaged, "{}: its part {} is missing; keep that folder beside it", path.string(), part.string());
    if (std::filesystem::canonical(part) != part)
      fail(Exit::damaged, "{}: a symbolic link leads to its part {}; copy the part there", path.string(),
           part.string());
    check_seal(part);
  }
  // Other programs do follow them.
  for (const auto& [name, target] : file.links()) {
    if (!names.contains(target)) fail(Exit::damaged, "{}: the link {} leads to none of its parts", path.string(), name);
  }
  return paths;
}

/// Adds those of one file to `tensors`.
void list_tensors(const Path& path, std::vector<StoredTensor>& tensors) {
  const Hdf5File file = Hdf5File::open(path);
  std::vector<StoredTensor> own;
  for (const std::string& name : file.children(kGroups[0])) {
    const std::string object = kGroups[0] + "/" + name;
    own.push_back({name, file.shape_of(object), file.integer(object, "offset")});
  }
  std::ranges::sort(own, {}, &StoredTensor::offset);
  auto room = static_cast<int64_t>(std::filesystem::file_size(path) / sizeof(float)) / HostState::kParts;
  for (const StoredTensor& tensor : own) {
    if (tensor.offset != parameters_in(tensors) || tensor.size() < 0 || tensor.size() > room)
      fail(Exit::damaged, "{}: tensor '{}' does not fit its place", path.string(), tensor.name);
    room -= tensor.size();
    tensors.push_back(tensor);
  }
}

/// Returns the digest of `tensors`. Without `keep`, `values` holds one at a time.
Digest read_tensors(const Path& path, std::span<const StoredTensor> tensors, int64_t parameters, bool keep,
                    std::vector<float>& values) {
  const Hdf5File file = Hdf5File::open(path);
  Digest total = 0;
  for (int64_t part = 0; part < HostState::kParts; ++part) {
    for (const StoredTensor& tensor : tensors) {
      const std::string object = kGroups[part] + "/" + tensor.name;
      const int64_t first = part * parameters + tensor.offset;
      values.resize(keep ? HostState::kParts * parameters : tensor.size());
      const std::span<float> own = std::span(values).subspan(keep ? first : 0, tensor.size());
      file.read_floats(object, own);
      const Digest digest = digest_on_host(own, first);
      if (digest != digest_attribute(file, object, "digest"))
        fail(Exit::damaged, "{}: {} fails its digest", path.string(), object);
      total += digest;
    }
  }
  return total;
}

Checkpoint read(const Path& path, bool keep) {
  Checkpoint checkpoint;
  std::vector<StoredTensor>& tensors = checkpoint.header.tensors;
  const std::vector<Path> files = read_root(path, checkpoint);
  std::vector<size_t> borders = {0};
  for (const Path& file : files) {
    list_tensors(file, tensors);
    borders.push_back(tensors.size());
  }
  Digest total = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    total += read_tensors(files[i], std::span(tensors).subspan(borders[i], borders[i + 1] - borders[i]),
                          parameters_in(tensors), keep, checkpoint.state.values);
  }
  if (state_digest(total, checkpoint.state.scalars) != checkpoint.header.state) {
    fail(Exit::damaged, "{}: its tensors do not add up to its state's digest", path.string());
  }
  return checkpoint;
}

void add_groups(const Hdf5File& file) {
  file.add_group("/adam");
  for (const std::string& group : kGroups) file.add_group(group);
}

/// Returns their digest, as part of a state of so many parameters.
Digest write_tensors(const Hdf5File& file, const Checkpoint& some, int64_t parameters) {
  const std::vector<StoredTensor>& tensors = some.header.tensors;
  Digest total = 0;
  for (int64_t part = 0; part < HostState::kParts; ++part) {
    for (const StoredTensor& tensor : tensors) {
      const std::string object = kGroups[part] + "/" + tensor.name;
      const auto values =
          std::span(some.state.values)
              .subspan(part * some.state.parameters() + tensor.offset - tensors.front().offset, tensor.size());
      const Digest digest = digest_on_host(values, part * parameters + tensor.offset);
      file.write_floats(object, tensor.shape, values);
      file.set_integer(object, "offset", tensor.offset);
      file.set_text(object, "digest", hex(digest));
      total += digest;
    }
  }
  return total;
}

void link_parts(const Hdf5File& file, const std::string& folder, const Checkpoint& checkpoint) {
  file.set_text("/", "parts_folder", folder);
  for (int64_t number = 0, tensor = 0; const int64_t end : checkpoint.parts->ends) {
    for (; tensor < end; ++tensor) {
      for (const std::string& group : kGroups)
        file.add_link(group + "/" + checkpoint.header.tensors[tensor].name, folder + "/" + part_name(number));
    }
    ++number;
  }
}

void write_unsealed(const Path& path, const std::string& parts_folder, const Checkpoint& checkpoint) {
  const auto& [header, state, parts] = checkpoint;
  Hdf5File file = Hdf5File::create(path, kSealBytes);
  write_header(file, header, state.scalars);
  file.set_integer("/", "parts", parts ? std::ssize(parts->ends) : 0);
  add_groups(file);
  if (parts) link_parts(file, parts_folder, checkpoint);
  const Digest total = parts ? parts->values : write_tensors(file, checkpoint, state.parameters());
  file.close();
  if (const Digest staged = state_digest(total, state.scalars); staged != header.state) {
    fail(Exit::hardware,
         "checkpoint {} was not written: {} gave its state the digest {}, but the copy taken from it has {}",
         header.step, parts ? "the run" : header.replica, hex(header.state), hex(staged));
  }
}

}  // namespace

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
  return fmt::format("{}.{}.parts", checkpoint.stem().string(), hex(state));
}

Digest write_part(const Path& folder, int64_t number, const Checkpoint& some, int64_t parameters) {
  Digest digest = 0;
  write_sealed(folder / part_name(number), [&](const Path& temporary) {
    Hdf5File file = Hdf5File::create(temporary, kSealBytes);
    file.set_text("/", "kind", "part of a checkpoint");
    file.set_text("/", "state", hex(some.header.state));
    add_groups(file);
    digest = write_tensors(file, some, parameters);
    file.close();
  });
  return digest;
}

Checkpoint read_checkpoint(const Path& path) { return read(path, true); }

CheckpointHeader verify_checkpoint(const Path& path) { return read(path, false).header; }

}  // namespace lockstep
