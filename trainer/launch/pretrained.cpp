#include "trainer/launch/pretrained.h"

#include <algorithm>
#include <cmath>

#include "checkpoint/state/safetensors.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "model/hub/config.h"
#include "model/hub/names.h"
#include "trainer/step/optimizer.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

// Part of the stored format, through the fingerprint.
constexpr int64_t kSamples = 8;
constexpr int64_t kSampleBytes = 4096;

using Stored = std::map<std::string, SafeTensor>;

/// The model's tensors under the names that a folder with these has.
template <class HasName>
std::vector<HubTensor> tensors_named_as(const Architecture& model, const HasName& has_name) {
  const std::vector<HubTensor> bare = hub_tensors(model, "");
  return has_name(bare.front().name) ? bare : hub_tensors(model, hub_prefix(model.family));
}

std::vector<HubTensor> expected_in(const Architecture& model, const Stored& stored) {
  return tensors_named_as(model, [&](const std::string& name) { return stored.contains(name); });
}

void check_tensors(const Config& config, Stored stored) {
  std::vector<HubTensor> expected = expected_in(config.model, stored);
  if (config.model.tied && stored.contains(std::string(kHubHeadName))) {
    expected.push_back(expected.front());
    expected.back().name = kHubHeadName;
  }
  for (const HubTensor& wanted : expected) {
    const auto found = stored.extract(wanted.name);
    if (!found) refuse("{}: has no tensor '{}', which its config.json calls for", config.model_from, wanted.name);
    const SafeTensor& tensor = found.mapped();
    if (!type_of_dtype(tensor.dtype)) {
      refuse("{}: tensor '{}' is {}; Lockstep reads F32, BF16 and F16", tensor.file.string(), tensor.name,
             tensor.dtype);
    }
    if (tensor.shape != wanted.shape()) {
      refuse("{}: tensor '{}' has shape {}, but config.json calls for {}", tensor.file.string(), tensor.name,
             to_json(Value::list_of(tensor.shape)), to_json(Value::list_of(wanted.shape())));
    }
  }
  for (const auto& [name, tensor] : stored) {
    if (!is_hub_buffer(name))
      refuse("{}: tensor '{}' has no place in this model as Lockstep implements it", tensor.file.string(), name);
  }
}

std::string fingerprint(const Stored& stored) {
  uint64_t hash = 0;
  int64_t total = 0;
  for (const auto& [name, tensor] : stored) {
    const File file = File::open(tensor.file);
    Bytes sample(std::min(kSampleBytes, tensor.bytes));
    hash = hash_bytes(pack(name, tensor.dtype, tensor.shape), hash);
    for (int64_t i = 0; i < kSamples; ++i) {
      file.read(tensor.first_byte + (tensor.bytes - std::ssize(sample)) * i / (kSamples - 1), sample);
      hash = hash_bytes(sample, hash);
    }
    total += tensor.bytes;
  }
  return fmt::format("{} bytes of weights with hash {}", total, hex(hash));
}

bool fits_exactly(const std::vector<float>& values, Type type) {
  std::array<std::byte, sizeof(float)> stored{};
  return std::ranges::all_of(values, [&](float value) {
    store_value(type, stored.data(), value);
    return load_value(type, stored.data()) == value;
  });
}

void copy_tokenizer(const Path& from, const Path& to) {
  for (const char* name :
       {"tokenizer.json", "tokenizer_config.json", "tokenizer.model", "vocab.json", "merges.txt",
        "special_tokens_map.json", "added_tokens.json", "chat_template.jinja", "generation_config.json"}) {
    std::error_code gone;
    if (fs::is_regular_file(from / name, gone)) write_atomically(to / name, read_input(from / name, int64_t{1} << 30));
  }
}

}  // namespace

void configure_from_folder(Config& config) {
  const Path folder = config.model_from;
  if (!fs::is_directory(folder)) {
    refuse(
        "{}: model.from: {} is not a folder; download the model first, as with 'hf download NAME --local-dir FOLDER'",
        config.place("model.from"), folder.string());
  }
  Config published;
  published.source = folder / "config.json";
  const Value json = parse_json(read_input(published.source, 1 << 24), published.source);
  published.model = read_hub_config(json, published.source, config.has("model.dropout"));
  inherit(config, published, "model.");
  published.model.context = config.model.context;
  published.model.dropout = config.model.dropout;
  if (const auto differences = recipe_differences(published, config, "model."); !differences.empty()) {
    refuse("{}: model.from fixes all of the model but model.context and model.dropout; remove {}",
           config.place("model.from"), join(differences, ", "));
  }

  const Stored stored = list_safetensors(folder);
  check_tensors(config, stored);
  config.contents["model.from"] = fingerprint(stored);
  Value dtypes = Value::map();
  for (const auto& [name, tensor] : stored) dtypes.set(name, tensor.dtype);
  config.imported = Value::map({{"config", json}, {"dtypes", dtypes}});
}

HostState imported_state(const Config& config) {
  const Stored stored = list_safetensors(config.model_from);
  check_tensors(config, stored);
  HostState state{{.loss_scale = first_loss_scale(config.train)},
                  std::vector<float>(HostState::kParts * Layout(config.model).size())};
  const std::vector<HubTensor> tensors = expected_in(config.model, stored);
  for (const HubTensor& tensor : tensors) {
    const SafeTensor& source = stored.at(tensor.name);
    const std::vector<float> values = read_safetensor(source);
    if (const auto bad = std::ranges::find_if(values, [](float x) { return !std::isfinite(x); }); bad != values.end()) {
      refuse("{}: element {} of tensor '{}' is {}", source.file.string(), bad - values.begin(), tensor.name, *bad);
    }
    tensor.copy_in(values, state.weights());
  }
  if (const auto head = stored.find(std::string(kHubHeadName));
      config.model.tied && head != stored.end() &&
      read_safetensor(head->second) != tensors.front().copy_out(state.weights())) {
    refuse("{}: '{}' differs from the token embedding, though 'tie_word_embeddings' is on", head->second.file.string(),
           kHubHeadName);
  }
  return state;
}

Type export_model(const Config& config, std::span<const float> weights, const Path& folder, std::optional<Type> type) {
  const Value& dtypes = config.imported["dtypes"];
  std::vector<HubTensor> tensors =
      tensors_named_as(config.model, [&](const std::string& name) { return !dtypes[name].is_null(); });
  if (config.model.tied && !dtypes[kHubHeadName].is_null()) {
    tensors.push_back(tensors.front());
    tensors.back().name = kHubHeadName;
  }
  const auto imported_as = [&](const HubTensor& tensor) {
    return dtypes[tensor.name].is_null() ? Type::fp32 : type_of_dtype(dtypes[tensor.name].text()).value_or(Type::fp32);
  };
  const auto unchanged = [&](const HubTensor& t) {
    return imported_as(t) == Type::fp32 || fits_exactly(t.copy_out(weights), imported_as(t));
  };
  if (!type && !std::ranges::all_of(tensors, unchanged)) type = Type::fp32;
  std::vector<SafeTensor> entries;
  entries.reserve(tensors.size());
  for (const HubTensor& tensor : tensors)
    entries.push_back({tensor.name, dtype_of(type.value_or(imported_as(tensor))), tensor.shape()});

  const Type main_type = type.value_or(imported_as(tensors.front()));
  Value json = write_hub_config(config.model, config.imported["config"]);
  json.set("torch_dtype", main_type == Type::fp32 ? "float32" : main_type == Type::bf16 ? "bfloat16" : "float16");
  make_folder(folder);
  write_safetensors(folder / "model.safetensors", entries,
                    [&](size_t index) { return tensors[index].copy_out(weights); });
  if (!config.model_from.empty()) copy_tokenizer(config.model_from, folder);
  write_atomically(folder / "config.json", to_json(json, 2) + "\n");
  return main_type;
}

}  // namespace lockstep
