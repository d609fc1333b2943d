#include "trainer/data/shard.h"

#include <glob.h>

#include <algorithm>
#include <array>
#include <memory>

#include "kernels/support/bytes.h"
#include "trainer/data/tokenizer.h"

namespace lockstep {
namespace {

namespace fs = std::filesystem;

constexpr int32_t kLlmcMagic16 = 20240520;
constexpr int32_t kLlmcMagicEvaluation = 20240522;
constexpr int32_t kLlmcMagic32 = 20240801;
constexpr int64_t kLlmcHeaderBytes = 1024;
constexpr std::string_view kMegatronMagic("MMIDIDX\0\0", 9);
constexpr int64_t kMegatronHeaderBytes = 34;

template <class T>
T value_at(const File& file, int64_t offset) {
  T value{};
  if (offset + static_cast<int64_t>(sizeof value) <= file.size())
    file.read(offset, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

Path with_extension(Path path, const char* extension) { return path.replace_extension(extension); }

std::vector<Path> matches_of(const std::string& pattern) {
  std::error_code unreadable;
  if (fs::exists(pattern, unreadable)) return {pattern};
  if (fs::exists(pattern + ".idx", unreadable)) return {pattern + ".bin"};
  if (pattern.find_first_of("*?[") == std::string::npos) return {pattern};
  // The folders that exist are meant as they are, even if their names have brackets.
  Path folder = Path(pattern).parent_path();
  while (folder.has_relative_path() && !fs::is_directory(folder, unreadable)) folder = folder.parent_path();
  std::string escaped;
  for (const char c : folder.string())
    escaped += std::string_view("*?[\\").find(c) == std::string_view::npos ? std::string{c} : std::string{'\\', c};
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  if (glob((escaped + pattern.substr(folder.string().size())).c_str(), GLOB_NOSORT, nullptr, &found) != 0) {
    refuse("{}: matches no file", pattern);
  }
  std::vector<std::string> names(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  std::ranges::sort(names);
  return {names.begin(), names.end()};
}

void expect_size(const File& file, int64_t expected, std::string_view promise) {
  if (file.size() == expected) return;
  refuse("{}: {} at byte {}, but {} ends at byte {}", file.path().string(),
         file.size() < expected ? "is cut short" : "ends", file.size(), promise, expected);
}

Shard llmc_shard(const File& file) {
  const std::string path = file.path();
  const auto [magic, version, count] = value_at<std::array<int32_t, 3>>(file, 0);
  if (magic == kLlmcMagicEvaluation)
    refuse("{}: is an llm.c evaluation file (magic {} at byte 0), not training data", path, magic);
  if (magic != kLlmcMagic16 && magic != kLlmcMagic32)
    refuse("{}: byte 0 holds {}, which is no llm.c magic number", path, magic);
  const int32_t known_version = magic == kLlmcMagic16 ? 1 : 7;
  if (version != known_version)
    refuse("{}: byte 4 holds version {}, but magic {} goes with {}", path, version, magic, known_version);
  if (count < 0) refuse("{}: byte 8 holds a token count of {}", path, count);
  Shard shard{file.path(), kLlmcHeaderBytes, count, magic == kLlmcMagic16 ? 2 : 4};
  expect_size(file, kLlmcHeaderBytes + shard.tokens * shard.token_bytes,
              fmt::format("its header promises {} tokens, and that", count));
  return shard;
}

Shard megatron_shard(const File& file) {
  const File index = File::open(with_extension(file.path(), ".idx"));
  const std::string path = index.path();
  const auto magic = value_at<std::array<char, kMegatronMagic.size()>>(index, 0);
  if (!std::ranges::equal(magic, kMegatronMagic)) refuse("{}: byte 0 does not begin a Megatron index", path);
  if (index.size() < kMegatronHeaderBytes) expect_size(index, kMegatronHeaderBytes, "its header");
  if (const auto version = value_at<uint64_t>(index, 9); version != 1)
    refuse("{}: byte 9 holds version {}, not 1", path, version);

  // By dtype code. The floating-point codes hold no tokens.
  constexpr std::array<int64_t, 9> kTokenBytes = {0, 1, 1, 2, 4, 8, 0, 0, 2};
  const auto code = value_at<uint8_t>(index, 17);
  if (code >= kTokenBytes.size() || kTokenBytes.at(code) == 0)
    refuse("{}: byte 17 holds dtype code {}, which is no integer type", path, code);
  Shard shard{file.path(), 0, 0, kTokenBytes.at(code), code >= 2 && code <= 5};

  const auto sequences = value_at<int64_t>(index, 18);
  const auto documents = value_at<int64_t>(index, 26);
  if (std::min(sequences, documents) < 0 || std::max(sequences, documents) > (int64_t{1} << 50))
    refuse("{}: bytes 18 to 33 hold impossible counts", path);
  const int64_t index_bytes = kMegatronHeaderBytes + 12 * sequences + 8 * documents;
  if (sequences > 0 && index.size() == index_bytes + sequences)
    refuse("{}: is a multimodal index (it has modes from byte {})", path, index_bytes);
  expect_size(index, index_bytes, fmt::format("an index of {} sequences", sequences));
  if (sequences > 0) {
    const int64_t pointer_at = kMegatronHeaderBytes + 4 * sequences + 8 * (sequences - 1);
    const auto pointer = value_at<int64_t>(index, pointer_at);
    const auto length = value_at<int32_t>(index, kMegatronHeaderBytes + 4 * (sequences - 1));
    if (pointer < 0 || pointer > (int64_t{1} << 60) || length < 0)
      refuse("{}: its last sequence, at byte {}, is impossible", path, pointer_at);
    shard.tokens = pointer / shard.token_bytes + length;
  }
  expect_size(file, shard.tokens * shard.token_bytes, "the last sequence in its index");
  return shard;
}

Shard headerless_shard(const File& file, int64_t token_bytes) {
  if (file.size() % token_bytes != 0) {
    refuse("{}: is cut short at byte {}, in the middle of a {}-byte token", file.path().string(), file.size(),
           token_bytes);
  }
  return {file.path(), 0, file.size() / token_bytes, token_bytes};
}

bool has_llmc_magic(const File& file) {
  const auto magic = value_at<int32_t>(file, 0);
  return magic == kLlmcMagic16 || magic == kLlmcMagic32 || magic == kLlmcMagicEvaluation;
}

DataFormat detect_format(const File& file) {
  if (has_llmc_magic(file)) return DataFormat::llmc;
  const bool is_bin = file.path().extension() == ".bin";
  if (is_bin && fs::exists(with_extension(file.path(), ".idx"))) return DataFormat::megatron;
  Bytes start(std::min<int64_t>(file.size(), 4096));
  file.read(0, start);
  if (is_bin || std::ranges::count(start, std::byte{0}) > 0) {
    refuse(
        "{}: is not UTF-8 text, and has no header at byte 0 and no .idx beside it; set data.format to uint16 (as "
        "nanoGPT "
        "writes), uint32 or text",
        file.path().string());
  }
  return DataFormat::text;
}

}  // namespace

std::vector<Path> list_data_files(const std::vector<std::string>& patterns) {
  std::vector<Path> files;
  for (const std::string& pattern : patterns) {
    const std::vector<Path> matches = matches_of(pattern);
    for (const Path& path : matches) {
      const Path tokens = path.extension() == ".idx" ? with_extension(path, ".bin") : path;
      const auto by_bytes = [](const Path& a, const Path& b) { return a.native() < b.native(); };
      if (tokens == path || !std::binary_search(matches.begin(), matches.end(), tokens, by_bytes))
        files.push_back(tokens);
    }
  }
  return files;
}

Shard examine_shard(const Path& path, DataFormat format, const Path& tokenizer) {
  const File file = File::open(path);
  if (format == DataFormat::automatic) {
    format = !tokenizer.empty() && path.extension() == ".gz" ? DataFormat::text : detect_format(file);
    if (format == DataFormat::text && !tokenizer.empty()) return llmc_shard(File::open(tokenized(path, tokenizer)));
  }
  if (format == DataFormat::llmc) return llmc_shard(file);
  if (has_llmc_magic(file))
    refuse("{}: has an llm.c header at byte 0, which would be read as tokens; set data.format to auto", path.string());
  if (format == DataFormat::megatron) return megatron_shard(file);
  return headerless_shard(file, format == DataFormat::text ? 1 : format == DataFormat::uint16 ? 2 : 4);
}

}  // namespace lockstep
