#include "checkpoint/checkpoint.h"

#include <algorithm>
#include <array>

#include "checkpoint/hdf5.h"
#include "checkpoint/seal.h"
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

/// Fills `tensors`, and returns the number of parameters.
int64_t list_tensors(const Hdf5File& file, const Path& path, std::vector<StoredTensor>& tensors) {
  for (const std::string& name : file.children(kGroups[0])) {
    const std::string object = kGroups[0] + "/" + name;
    tensors.push_back({name, file.shape_of(object), file.integer(object, "offset")});
  }
  std::ranges::sort(tensors, {}, &StoredTensor::offset);
  const auto most = static_cast<int64_t>(std::filesystem::file_size(path) / sizeof(float)) / HostState::kParts;
  int64_t parameters = 0;
  for (const StoredTensor& tensor : tensors) {
    if (tensor.offset != parameters || tensor.size() < 0 || tensor.size() > most - parameters) {
      fail(Exit::damaged, "{}: tensor '{}' does not fit its place", path.string(), tensor.name);
    }
    parameters += tensor.size();
  }
  return parameters;
}

/// Without `keep`, holds one tensor at a time and returns no values.
Checkpoint read(const Path& path, bool keep) {
  check_seal(path);
  const Hdf5File file = Hdf5File::open(path);
  Checkpoint checkpoint;
  read_header(file, path, checkpoint.header, checkpoint.state.scalars);
  const int64_t parameters = list_tensors(file, path, checkpoint.header.tensors);
  std::vector<float>& values = checkpoint.state.values;
  Digest total = 0;
  for (int64_t part = 0; part < HostState::kParts; ++part) {
    for (const StoredTensor& tensor : checkpoint.header.tensors) {
      const std::string object = kGroups[part] + "/" + tensor.name;
      const int64_t first = part * parameters + tensor.offset;
      values.resize(keep ? HostState::kParts * parameters : tensor.size());
      const std::span<float> own = std::span(values).subspan(keep ? first : 0, tensor.size());
      file.read_floats(object, own);
      const Digest digest = digest_of(own, first);
      if (digest != digest_attribute(file, object, "digest"))
        fail(Exit::damaged, "{}: {} fails its digest", path.string(), object);
      total += digest;
    }
  }
  if (state_digest(total, checkpoint.state.scalars) != checkpoint.header.state) {
    fail(Exit::damaged, "{}: its tensors do not add up to its state's digest", path.string());
  }
  return checkpoint;
}

void write_unsealed(const Path& path, const Checkpoint& checkpoint) {
  const auto& [header, state] = checkpoint;
  Hdf5File file = Hdf5File::create(path, kSealBytes);
  write_header(file, header, state.scalars);
  file.add_group("/adam");
  Digest total = 0;
  for (int64_t part = 0; part < HostState::kParts; ++part) {
    file.add_group(kGroups[part]);
    for (const StoredTensor& tensor : header.tensors) {
      const std::string object = kGroups[part] + "/" + tensor.name;
      const int64_t first = part * state.parameters() + tensor.offset;
      const auto values = std::span(state.values).subspan(first, tensor.size());
      const Digest digest = digest_of(values, first);
      file.write_floats(object, tensor.shape, values);
      file.set_integer(object, "offset", tensor.offset);
      file.set_text(object, "digest", hex(digest));
      total += digest;
    }
  }
  file.close();
  if (const Digest staged = state_digest(total, state.scalars); staged != header.state) {
    fail(Exit::hardware,
         "checkpoint {} was not written: {} gave its state the digest {}, but the copy taken from it has {}",
         header.step, header.replica, hex(header.state), hex(staged));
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
  write_sealed(path, [&](const Path& temporary) { write_unsealed(temporary, checkpoint); });
}

Checkpoint read_checkpoint(const Path& path) { return read(path, true); }

CheckpointHeader verify_checkpoint(const Path& path) { return read(path, false).header; }

}  // namespace lockstep
