#include "trainer/data/tokenizer.h"

#include <sys/file.h>

#include <system_error>

#include "kernels/support/bytes.h"
#include "kernels/support/console.h"
#include "kernels/support/hash.h"

namespace lockstep {
namespace {

constexpr const char* kService =
#include "text_service.inc"
    ;
constexpr int64_t kMostTokenizerBytes = int64_t{1} << 30;

std::string variable(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

void say_warnings(const Value& warnings) {
  for (const Value& warning : warnings.items()) Console(true).say("warning: {}", warning.text());
}

/// A file's size and date do not tell all: an archive may give every file the same date.
uint64_t hash_of_samples(const Path& path) {
  constexpr int64_t kSamples = 16, kSampleBytes = 4096;
  const File file = File::open(path);
  const int64_t size = file.size();
  Bytes sample(std::min(size, kSampleBytes));
  uint64_t hash = 0;
  for (int64_t i = 0; i < kSamples; ++i) {
    file.read((size - std::ssize(sample)) * i / (kSamples - 1), sample);
    hash = hash_bytes(sample, hash);
  }
  return hash;
}

}  // namespace

TextService::TextService(std::string place)
    : place_(std::move(place)), python_(variable("LOCKSTEP_PYTHON", "python3")) {
  try {
    process_.emplace(std::vector<std::string>{python_, "-c", kService}, Subprocess::own_environment(), ".",
                     scratch_.path() / "log");
  } catch (const std::system_error& error) {
    refuse("{}: needs Python, and {} cannot be started: {}; LOCKSTEP_PYTHON names another", place_, python_,
           error.what());
  }
}

Value TextService::call(const std::string& name, std::vector<Value::Member> arguments) {
  arguments.push_back({"call", name});
  const std::optional<Value> answer = process_->ask(Value::map(std::move(arguments)));
  if (!answer) fail(Exit::failed, "{}: {} has ended. Its output ends:\n{}", place_, python_, process_->end_of_output());
  if (const Value& module = (*answer)["missing"]; !module.is_null()) {
    refuse(
        "{}: needs the Python package {}, which {} lacks; pip install it or Lockstep's package, or name another "
        "Python in LOCKSTEP_PYTHON",
        place_, module.text() == "tokenizers" ? "'tokenizers<1'" : module.text(), python_);
  }
  if (const Value& error = (*answer)["refused"]; !error.is_null()) refuse("{}", error.text());
  if (const Value& error = (*answer)["error"]; !error.is_null()) refuse("{}: {}", place_, error.text());
  return (*answer)["result"];
}

Tokenizer::Tokenizer(const Path& folder) : service_(folder / "tokenizer.json") {
  say_warnings(service_.call("open", {{"file", (folder / "tokenizer.json").string()}}));
}

void Tokenizer::check_end(const Path& folder, const std::vector<int32_t>& end) {
  say_warnings(service_.call("check_end", {{"folder", folder.string()}, {"end", Value::list_of(end)}}));
}

std::vector<int32_t> Tokenizer::encode(const std::string& text) {
  const Value ids = service_.call("encode", {{"text", text}});
  std::vector<int32_t> tokens(ids.items().size());
  std::ranges::transform(ids.items(), tokens.begin(), [](const Value& id) { return narrow<int32_t>(id.integer()); });
  return tokens;
}

std::string Tokenizer::decode(std::span<const int32_t> before, std::span<const int32_t> tokens) {
  constexpr size_t kMostBefore = 8;
  return service_
      .call("decode", {{"before", Value::list_of(before.last(std::min(before.size(), kMostBefore)))},
                       {"tokens", Value::list_of(tokens)}})
      .text();
}

void Tokenizer::write_shard(const Path& text, const Path& out, const std::vector<int32_t>& end) {
  service_.call("tokenize", {{"path", text.string()}, {"out", out.string()}, {"end", Value::list_of(end)}});
}

bool has_tokenizer(const Path& folder) {
  std::error_code none;
  return !folder.empty() && std::filesystem::is_regular_file(folder / "tokenizer.json", none);
}

void copy_tokenizer(const Path& from, const Path& to) {
  // The file by which a tokenizer is known comes last.
  for (const char* name : {"config.json", "tokenizer_config.json", "tokenizer.model", "vocab.json", "merges.txt",
                           "special_tokens_map.json", "added_tokens.json", "chat_template.jinja",
                           "generation_config.json", "tokenizer.json"}) {
    std::error_code gone;
    const bool is_for_a_model = std::filesystem::exists(to / "model.safetensors", gone);
    if (std::filesystem::is_regular_file(from / name, gone) &&
        !(is_for_a_model && name == std::string_view("config.json")))
      write_atomically(to / name, read_input(from / name, kMostTokenizerBytes));
  }
}

std::vector<int32_t> end_tokens(const Path& folder) {
  std::vector<int32_t> tokens;
  for (const char* name : {"generation_config.json", "config.json"}) {
    if (!tokens.empty() || !std::filesystem::is_regular_file(folder / name)) continue;
    const Value ids = parse_json(read_input(folder / name, 1 << 24), (folder / name).string())["eos_token_id"];
    for (const Value& id : ids.kind() == Value::Kind::list ? ids.items() : std::vector{ids}) {
      if (id.kind() == Value::Kind::integer && std::in_range<int32_t>(id.integer()))
        tokens.push_back(static_cast<int32_t>(id.integer()));
    }
  }
  return tokens;
}

Path TokenCache::shard_of(const Path& text) {
  namespace fs = std::filesystem;
  if (!version_) {
    end_ = end_tokens(folder_);
    end_.resize(std::min<size_t>(end_.size(), 1));
    version_ =
        hash_bytes(pack(std::string(kService), read_input(folder_ / "tokenizer.json", kMostTokenizerBytes), end_));
  }
  const uint64_t key = hash_bytes(pack(fs::canonical(text).string(), fs::file_size(text),
                                       fs::last_write_time(text).time_since_epoch().count(), hash_of_samples(text)),
                                  *version_);
  const Path folder = Path(variable("XDG_CACHE_HOME", variable("HOME", ".") + "/.cache")) / "lockstep/tokens";
  Path shard = folder / (hex(key) + ".bin");
  if (fs::exists(shard)) return shard;
  make_folder(folder);
  // One rank does the work. Where locks do not cross hosts, one of each host does, under a name of its own.
  const File lock = File::edit(folder / "lock");
  flock(lock.descriptor(), LOCK_EX);
  if (fs::exists(shard)) return shard;
  if (!tokenizer_) {
    tokenizer_.emplace(folder_).check_end(folder_, end_);
    Console(true).say("tokenizing {} and any further text, once, into {}", text.string(), folder.string());
  }
  const ScratchFolder scratch(folder);
  tokenizer_->write_shard(text, scratch.path() / "shard", end_);
  File::edit(scratch.path() / "shard").sync();
  move_durably(scratch.path() / "shard", shard);
  return shard;
}

}  // namespace lockstep
