#include "checkpoint/state/safetensors.h"

#include <algorithm>
#include <set>

#include "checkpoint/state/checkpoint.h"
#include "kernels/support/bytes.h"
#include "kernels/support/value.h"

namespace lockstep {
namespace {

/// The format's own limit.
constexpr int64_t kLargestHeaderBytes = 100'000'000;
constexpr int64_t kLengthBytes = 8;

int64_t element_count(const std::vector<int64_t>& shape) { return StoredTensor{"", shape}.size(); }

SafeTensor parse_entry(const std::string& name, const Value& entry, const File& file, int64_t data_start) {
  SafeTensor tensor{name, entry["dtype"].text(), {}, file.path()};
  for (const Value& extent : entry["shape"].items()) tensor.shape.push_back(extent.integer());
  const std::vector<Value>& offsets = entry["data_offsets"].items();
  if (offsets.size() != 2 || offsets[0].integer() < 0 || offsets[1].integer() < offsets[0].integer())
    refuse("its offsets are no range");
  if (offsets[1].integer() > file.size() - data_start) {
    refuse("it ends {} bytes into the data, but the file is cut short at byte {}", offsets[1].integer(), file.size());
  }
  tensor.first_byte = data_start + offsets[0].integer();
  tensor.bytes = offsets[1].integer() - offsets[0].integer();
  const auto type = type_of_dtype(tensor.dtype);
  if (type && (tensor.bytes % size_of(*type) != 0 || element_count(tensor.shape) != tensor.bytes / size_of(*type))) {
    refuse("its shape does not fit its {} bytes", tensor.bytes);
  }
  return tensor;
}

void list_file(const Path& path, std::map<std::string, SafeTensor>& tensors) {
  const File file = File::open(path);
  std::string header(std::min<int64_t>(file.size(), 64), '\0');
  file.read(0, std::as_writable_bytes(std::span(header)));
  if (header.starts_with("version https://git-lfs"))
    refuse("{}: is a Git LFS pointer; fetch the file with 'git lfs pull'", path.string());
  const int64_t length = file.size() < kLengthBytes ? -1 : unpack<int64_t>(std::as_bytes(std::span(header)));
  if (length < 2 || length > std::min(kLargestHeaderBytes, file.size() - kLengthBytes)) {
    refuse("{}: is cut short at byte {}, or is not a safetensors file: its header does not fit", path.string(),
           file.size());
  }
  header.resize(length);
  file.read(kLengthBytes, std::as_writable_bytes(std::span(header)));
  const Value entries = parse_json(header, path.string());
  if (entries.kind() != Value::Kind::map) refuse("{}: its header, at byte 8, is not a mapping", path.string());
  for (const auto& [name, entry] : entries.members()) {
    if (name == "__metadata__") continue;
    try {
      if (!tensors.emplace(name, parse_entry(name, entry, file, kLengthBytes + length)).second)
        refuse("another shard has it too");
    } catch (const Error& error) {
      refuse("{}: tensor '{}': {}", path.string(), name, error.what());
    }
  }
}

std::set<Path> shards_in(const Path& folder) {
  const Path single = folder / "model.safetensors";
  const Path index = folder / "model.safetensors.index.json";
  if (std::filesystem::exists(single)) return {single};
  if (!std::filesystem::exists(index)) {
    refuse("{}: has neither model.safetensors nor model.safetensors.index.json; other weight formats are not read",
           folder.string());
  }
  const Value json = parse_json(read_input(index, kLargestHeaderBytes), index.string());
  if (json["weight_map"].kind() != Value::Kind::map) refuse("{}: has no weight_map", index.string());
  std::set<Path> shards;
  for (const auto& [name, shard] : json["weight_map"].members()) {
    if (shard.kind() != Value::Kind::text || shard.text().find('/') != std::string::npos) {
      refuse("{}: tensor '{}' must lie in a file of the same folder", index.string(), name);
    }
    shards.insert(folder / shard.text());
  }
  return shards;
}

}  // namespace

std::optional<Type> type_of_dtype(std::string_view dtype) {
  for (const Type type : {Type::fp32, Type::bf16, Type::fp16}) {
    if (dtype == dtype_of(type)) return type;
  }
  return std::nullopt;
}

std::string dtype_of(Type type) { return type == Type::fp32 ? "F32" : type == Type::bf16 ? "BF16" : "F16"; }

std::map<std::string, SafeTensor> list_safetensors(const Path& folder) {
  std::map<std::string, SafeTensor> tensors;
  for (const Path& shard : shards_in(folder)) list_file(shard, tensors);
  return tensors;
}

void read_safetensor(const SafeTensor& tensor, int64_t first, std::span<float> values) {
  const Type type = type_of_dtype(tensor.dtype).value();
  Bytes bytes(values.size() * size_of(type));
  File::open(tensor.file).read(tensor.first_byte + first * size_of(type), bytes);
  for (size_t i = 0; i < values.size(); ++i) values[i] = load_value(type, &bytes[i * size_of(type)]);
}

std::vector<float> read_safetensor(const SafeTensor& tensor) {
  std::vector<float> values(element_count(tensor.shape));
  read_safetensor(tensor, 0, values);
  return values;
}

void write_safetensors(const Path& path, const std::vector<SafeTensor>& tensors,
                       const std::function<std::vector<float>(size_t index)>& values) {
  Value entries = Value::map({{"__metadata__", Value::map({{"format", "pt"}})}});
  int64_t offset = 0;
  for (const SafeTensor& tensor : tensors) {
    const int64_t end = offset + element_count(tensor.shape) * size_of(type_of_dtype(tensor.dtype).value());
    entries.set(tensor.name, Value::map({{"dtype", tensor.dtype},
                                         {"shape", Value::list_of(tensor.shape)},
                                         {"data_offsets", Value::list({offset, end})}}));
    offset = end;
  }
  std::string header = to_json(entries);
  header.resize(round_up(std::ssize(header), 8), ' ');

  const File file = File::create(temporary_for(path));
  file.write(0, pack(std::ssize(header)));
  file.write(kLengthBytes, std::as_bytes(std::span(header)));
  offset = kLengthBytes + std::ssize(header);
  for (size_t index = 0; index < tensors.size(); ++index) {
    const Type type = type_of_dtype(tensors[index].dtype).value();
    const std::vector<float> floats = values(index);
    Bytes bytes(floats.size() * size_of(type));
    for (size_t i = 0; i < floats.size(); ++i) store_value(type, &bytes[i * size_of(type)], floats[i]);
    file.write(offset, bytes);
    offset += std::ssize(bytes);
  }
  file.sync();
  move_durably(file.path(), path);
}

}  // namespace lockstep
