#include "checkpoint/state/snapshot.h"

#include "checkpoint/formats/seal.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "kernels/support/value.h"

namespace lockstep {
namespace {

Digest hash_of_root(const Value& content) {
  const std::string text = to_json(content);
  return hash_bytes(std::as_bytes(std::span(text)));
}

Digest from_hex(const Value& text) { return std::strtoull(text.text().c_str(), nullptr, 16); }

}  // namespace

bool is_snapshot(const Path& checkpoint) {
  return checkpoint.extension() == ".json" && checkpoint.filename().string().starts_with("step-");
}

Path snapshot_parts(const Path& root, Digest state) {
  return root.parent_path() / fmt::format("{}.{}.parts", root.stem().string(), hex(state));
}

SnapshotPart finish_part(const Path& path) {
  const File file = File::edit(path);
  file.sync();
  return {path.filename(), file.size(), hash_file(file, 0)};
}

void write_snapshot(const Path& root, const CheckpointHeader& header, const std::vector<SnapshotPart>& parts) {
  const Path folder = snapshot_parts(root, header.state);
  for (const SnapshotPart& part : parts) {
    if (!std::filesystem::exists(folder / part.name))
      refuse("{}: rank 0 does not see this file; every rank must share the run's folder",
             (folder / part.name).string());
  }
  sync_folder_of(folder / parts.at(0).name);
  const auto listed = [](const SnapshotPart& part) {
    return Value::map({{"name", part.name}, {"bytes", part.bytes}, {"hash", hex(part.hash)}});
  };
  const Value content = Value::map({{"step", header.step},
                                    {"state", hex(header.state)},
                                    {"chain", hex(header.chain)},
                                    {"parts", Value::list_of(parts, listed)}});
  const Value whole = Value::map(
      {{"format_version", kSnapshotFormatVersion}, {"snapshot", content}, {"hash", hex(hash_of_root(content))}});
  write_atomically(root, to_json(whole, 1) + "\n");
}

CheckpointHeader open_snapshot(const Path& root, bool verifies_parts) {
  constexpr int64_t kMostBytes = 64 << 20;
  CheckpointHeader header;
  std::vector<SnapshotPart> parts;
  int64_t version = 0;
  const std::string text = read_input(root, kMostBytes);
  try {
    const Value whole = parse_json(text, "its text");
    const Value& content = whole["snapshot"];
    if (version = whole["format_version"].integer(); version <= kSnapshotFormatVersion) {
      if (from_hex(whole["hash"]) != hash_of_root(content)) refuse("it fails its hash");
      header.step = content["step"].integer();
      header.state = from_hex(content["state"]);
      header.chain = from_hex(content["chain"]);
      for (const Value& part : content["parts"].items())
        parts.push_back({Path(part["name"].text()).filename(), part["bytes"].integer(), from_hex(part["hash"])});
    }
  } catch (const Error& error) {
    fail(Exit::damaged, "{}: has changed since it was written: {}", root.string(), error.what());
  }
  if (version > kSnapshotFormatVersion) {
    refuse("{}: has format version {}, and this Lockstep reads up to {}; use a newer one", root.string(), version,
           kSnapshotFormatVersion);
  }
  for (const SnapshotPart& part : parts) {
    const File file = File::open(snapshot_parts(root, header.state) / part.name, Exit::damaged);
    if (file.size() != part.bytes || (verifies_parts && hash_file(file, 0) != part.hash))
      fail(Exit::damaged, "{}: fails its hash; it has changed since it was written", file.path().string());
  }
  return header;
}

}  // namespace lockstep
