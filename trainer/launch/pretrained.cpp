#include "trainer/launch/pretrained.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "checkpoint/state/safetensors.h"
#include "kernels/support/hash.h"
#include "kernels/support/text.h"
#include "model/hub/config.h"
#include "model/hub/names.h"
#include "trainer/data/tokenizer.h"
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
  return has_name(bare.back().name) ? bare : hub_tensors(model, hub_prefix(model.family));
}

std::vector<HubTensor> expected_in(const Architecture& model, const Stored& stored) {
  return tensors_named_as(model, [&](const std::string& name) { return stored.contains(name); });
}

/// The folder's tensors as transformers takes them. `ignored` gets the names of those that it has no place for.
Stored tensors_in(const Config& config, std::vector<std::string>* ignored = nullptr) {
  Stored stored = list_safetensors(config.model_from);
  const std::string head(kHubHeadName);
  std::set<std::string> wanted = {head};
  const std::vector<HubTensor> expected = expected_in(config.model, stored);
  for (const HubTensor& tensor : expected) wanted.insert(tensor.name);
  // Of two tied tensors a file may keep either.
  if (config.model.tied && stored.contains(head)) stored.try_emplace(expected.front().name, stored.at(head));
  std::erase_if(stored, [&](const auto& entry) {
    const bool is_ignored = !wanted.contains(entry.first) && !is_hub_buffer(entry.first);
    if (is_ignored && ignored != nullptr) ignored->push_back(entry.first);
    return is_ignored;
  });
  return stored;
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

class Importer {
 public:
  explicit Importer(const Config& config) : stored_(tensors_in(config)), tensors_(expected_in(config.model, stored_)) {
    check_tensors(config, stored_);
    if (const auto head = stored_.find(std::string(kHubHeadName)); config.model.tied && head != stored_.end())
      tied_head_ = &head->second;
  }

  void read(int64_t part, Span span, std::span<float> values) {
    if (part > 0) return void(std::ranges::fill(values, 0.F));
    auto tensor = std::ranges::upper_bound(tensors_, span.first, {}, &HubTensor::offset) - 1;
    for (; tensor != tensors_.end() && tensor->offset() < span.end(); ++tensor) {
      const Span own = overlap({tensor->offset(), tensor->size()}, span);
      read_range(*tensor, own.first - tensor->offset(), values.subspan(own.first - span.first, own.count));
    }
  }

 private:
  void read_range(const HubTensor& tensor, int64_t first, std::span<float> values) {
    const SafeTensor& source = stored_.at(tensor.name);
    if (tensor.transposed) {
      if (turned_name_ != tensor.name) {
        turned_.resize(tensor.size());
        read_finite(source, 0, turned_);
        turned_ = tensor.reordered(std::move(turned_), true);
        turned_name_ = tensor.name;
      }
      return void(std::copy_n(turned_.begin() + first, values.size(), values.begin()));
    }
    read_finite(source, first, values);
    if (tied_head_ == nullptr || tensor.offset() > 0) return;
    std::vector<float> head(values.size());
    read_safetensor(*tied_head_, first, head);
    if (!std::ranges::equal(head, values)) {
      refuse("{}: '{}' differs from the token embedding, though 'tie_word_embeddings' is on", tied_head_->file.string(),
             kHubHeadName);
    }
  }

  static void read_finite(const SafeTensor& source, int64_t first, std::span<float> values) {
    read_safetensor(source, first, values);
    if (const auto bad = std::ranges::find_if(values, [](float x) { return !std::isfinite(x); }); bad != values.end())
      refuse("{}: element {} of tensor '{}' is {}", source.file.string(), first + (bad - values.begin()), source.name,
             *bad);
  }

  Stored stored_;
  std::vector<HubTensor> tensors_;
  const SafeTensor* tied_head_ = nullptr;
  /// The last transposed tensor, which is read whole.
  std::string turned_name_;
  std::vector<float> turned_;
};

bool fits_exactly(const std::vector<float>& values, Type type) {
  std::array<std::byte, sizeof(float)> stored{};
  return std::ranges::all_of(values, [&](float value) {
    store_value(type, stored.data(), value);
    return load_value(type, stored.data()) == value;
  });
}

void take_model_keys(Config& config, Config published) {
  inherit(config, published, "model.");
  published.model.context = config.model.context;
  published.model.dropout = config.model.dropout;
  published.model.padding_token = config.model.padding_token;
  published.contents = config.contents;
  if (const auto differences = recipe_differences(published, config, "model."); !differences.empty()) {
    refuse("{}: model.from fixes all of the model but model.context and model.dropout; remove {}",
           config.place("model.from"), join(differences, ", "));
  }
}

void configure_from_run(Config& config) {
  const OpenCheckpoint opened = fs::is_directory(config.model_from)
                                    ? newest_checkpoint(RunFolder::existing(config.model_from), Console(false))
                                    : verify_checkpoint(config.model_from);
  config.model_from = opened.state.name;
  const Config parent = from_setup(opened.header.setup, config.model_from);
  take_model_keys(config, parent);
  config.contents["model.from"] = "weights with digest " + hex(opened.state.weights_digest());
  config.imported = parent.imported;
  config.tokenizer = parent.tokenizer;
}

}  // namespace

OpenCheckpoint newest_checkpoint(const RunFolder& folder, const Console& console,
                                 const std::function<void(const OpenCheckpoint&)>& hold) {
  std::vector<int64_t> steps = folder.checkpoint_steps();
  const Ledger ledger(folder.ledger(), Ledger::Reading::indexed);
  ledger.require_whole();
  for (; !steps.empty(); steps.pop_back()) {
    OpenCheckpoint checkpoint;
    const auto open = [&] {
      checkpoint = verify_checkpoint(folder.checkpoint(steps.back()));
      if (hold) hold(checkpoint);
    };
    // A running job removes a checkpoint only once it has a newer one.
    if (!folder.unless_pruned(steps.back(), open)) return newest_checkpoint(folder, console, hold);
    if (!is_on_live_branch(folder, ledger, steps.back(), checkpoint.header)) continue;
    if (steps.back() < ledger.last_step()) {
      console.say("note: using checkpoint {}; the ledger goes on to step {}, which train --until {} would save",
                  steps.back(), ledger.last_step(), ledger.last_step());
    }
    return checkpoint;
  }
  refuse("{}: has no checkpoint", folder.root().string());
}

bool keeps_model(const Config& config, const Config& earlier) {
  const std::string& asked = config.model_from;
  if (asked.starts_with(kHubScheme))
    return earlier.imported["hub"].is_null() || earlier.imported["hub"].text() == asked;
  return !fs::exists(asked) || Path(earlier.model_from).parent_path() == RunFolder(asked).checkpoints();
}

void configure_from_folder(Config& config) {
  const std::string asked = config.model_from;
  if (asked.starts_with(kHubScheme)) {
    const std::string name = asked.substr(kHubScheme.size());
    const std::string place = fmt::format("{}: is no folder, and fetching it from the hub failed", name);
    config.model_from = TextService(place).call("fetch", {{"name", name}}).text();
  }
  const Path folder = config.model_from;
  if (fs::is_regular_file(folder) || fs::exists(RunFolder(folder).ledger())) return configure_from_run(config);
  if (!fs::is_directory(folder)) {
    refuse("{}: model.from: {} is not a folder; a name on the hub has the form openai-community/gpt2",
           config.place("model.from"), folder.string());
  }
  Config published;
  published.source = folder / "config.json";
  const Value json = parse_json(read_input(published.source, 1 << 24), published.source);
  published.model = read_hub_config(json, published.source, config.has("model.dropout"));
  take_model_keys(config, published);
  config.tokenizer = has_tokenizer(folder) ? fs::absolute(folder) : "";

  if (fs::exists(folder / "adapter_config.json"))
    refuse("{}: holds a PEFT adapter, which Lockstep does not implement; merge it into the weights first",
           folder.string());
  std::vector<std::string> ignored;
  const Stored stored = tensors_in(config, &ignored);
  check_tensors(config, stored);
  if (!ignored.empty()) {
    config.warnings.push_back(
        fmt::format("{}: config.json has no place for {} such as '{}', which transformers ignores too", folder.string(),
                    counted(std::ssize(ignored), "tensor"), ignored.front()));
  }
  config.contents["model.from"] = fingerprint(stored);
  Value dtypes = Value::map();
  for (const auto& [name, tensor] : stored) dtypes.set(name, tensor.dtype);
  config.imported = Value::map({{"config", json}, {"dtypes", dtypes}});
  if (asked.starts_with(kHubScheme)) config.imported.set("hub", asked);
}

StateSource imported_state(const Config& config) {
  if (fs::is_regular_file(config.model_from)) {
    const StateSource stored = verify_checkpoint(config.model_from).state.source(true);
    const auto weights_alone = [read = stored.read](int64_t part, Span span, std::span<float> values) {
      part == 0 ? read(part, span, values) : void(std::ranges::fill(values, 0.F));
    };
    return {{.loss_scale = first_loss_scale(config.train)}, stored.parameters, weights_alone};
  }
  return {{.loss_scale = first_loss_scale(config.train)},
          Layout(config.model).size(),
          std::bind_front(&Importer::read, std::make_shared<Importer>(config))};
}

Type export_model(const Config& config, const StateSource& state, const Path& folder, std::optional<Type> type) {
  // By offset, of each tensor as it was first read.
  std::map<int64_t, Digest> digests;
  const auto values_of = [&](const HubTensor& tensor) {
    std::vector<float> values(tensor.size());
    state.read(0, {tensor.offset(), tensor.size()}, values);
    const Digest digest = digest_on_host(values, tensor.offset());
    if (digests.try_emplace(tensor.offset(), digest).first->second != digest)
      fail(Exit::damaged, "{}: gave other weights when it was read again", config.source);
    return tensor.reordered(std::move(values), false);
  };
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
    return imported_as(t) == Type::fp32 || fits_exactly(values_of(t), imported_as(t));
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
  write_safetensors(folder / "model.safetensors", entries, [&](size_t index) { return values_of(tensors[index]); });
  Digest total = 0;
  for (const auto& [offset, digest] : digests) total += digest;
  // Without its config the folder is no model.
  state.check_weights(total, config.source);
  if (!config.tokenizer.empty() && !has_tokenizer(config.tokenizer))
    Console(true).say("warning: the tokenizer is no longer in {}, so {} gets none", config.tokenizer, folder.string());
  if (!config.model_from.empty())
    copy_tokenizer(config.tokenizer.empty() ? config.model_from : config.tokenizer, folder);
  write_atomically(folder / "config.json", to_json(json, 2) + "\n");
  return main_type;
}

}  // namespace lockstep
