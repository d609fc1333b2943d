#include "trainer/data/shard.h"

#include <glob.h>

#include <algorithm>
#include <array>
#include <memory>
#include <set>

#include "kernels/support/bytes.h"
#include "kernels/support/unicode.h"
#include "trainer/data/npy.h"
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

bool has_index(const Path& path) { return path.extension() == ".bin" && fs::exists(with_extension(path, ".idx")); }

/// Files that people take for token files, and that say otherwise.
void refuse_containers(const Path& path, std::string_view start) {
  using namespace std::string_view_literals;
  constexpr std::array<std::pair<std::string_view, const char*>, 12> kContainers = {
      {{"PK\x03\x04", "a zip archive, as .npz and PyTorch's .pt are; save the tokens with numpy.save"},
       {"\x1f\x8b\x08", "compressed with gzip; unpack it"},
       {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"},
       {"\xfd\x37zXZ\0"sv, "compressed with xz; unpack it"},
       {"BZh91AY&SY", "compressed with bzip2; unpack it"},
       {"PAR1\x15", "a Parquet table; save its tokens with numpy.save, or its text as JSON Lines"},
       {"ARROW1\0\0"sv, "an Arrow table; save its tokens with numpy.save, or its text as JSON Lines"},
       {"\xff\xff\xff\xff", "an Arrow stream, or holds a token of -1; save the tokens with numpy.save"},
       {"\x89HDF\r\n", "an HDF5 file; save the tokens with numpy.save"},
       {"\x80\x04\x95", "a Python pickle; save the tokens with numpy.save"},
       {"\x80\x05\x95", "a Python pickle; save the tokens with numpy.save"},
       {"version https://git-lfs", "a Git LFS pointer; fetch the file with 'git lfs pull'"}}};
  for (const auto& [mark, what] : kContainers) {
    if (start.starts_with(mark)) refuse("{}: by its first bytes it is {}", path.string(), what);
  }
  if (start.size() > 10 && start.substr(4, 6) == "\0\0\0\0{\""sv)
    refuse("{}: by its first bytes it is a safetensors file; save the tokens with numpy.save", path.string());
}

/// A file with no header can still show that it is text, or that its tokens are wider than `token_bytes`.
void check_width(const Path& path, std::string_view start, size_t token_bytes) {
  constexpr size_t kLeastBytes = 128;
  if (start.size() < kLeastBytes) return;
  const auto is_printed = [](unsigned char c) { return std::isprint(c) != 0 || std::isspace(c) != 0 || c >= 0x80; };
  // Its last character may be cut in two.
  const std::string text = decode_text(start);
  if (std::ranges::all_of(start, is_printed) && text.find("\ufffd") >= text.size() - 3 &&
      std::set(start.begin(), start.end()).size() > 4)
    refuse("{}: begins with plain text, and data.format says uint{}; set it to auto", path.string(), 8 * token_bytes);
  // No vocabulary has 2^20 tokens, so the upper halves of wider ones are next to zero.
  std::set<uint32_t> lower;
  bool are_all_zero = true;
  for (size_t at = 0; at + 2 * token_bytes <= start.size(); at += 2 * token_bytes) {
    uint32_t low = 0, high = 0;
    std::memcpy(&low, &start[at], token_bytes);
    std::memcpy(&high, &start[at + token_bytes], token_bytes);
    if (high > (token_bytes == 2 ? 3 : 0)) return;
    lower.insert(low);
    are_all_zero &= high == 0;
  }
  if (lower.size() > 8 || (are_all_zero && lower.size() > 2)) {
    refuse("{}: as uint{}, every second token at its start is next to 0, so its tokens are wider; {}", path.string(),
           8 * token_bytes,
           token_bytes == 2 ? "set data.format to uint32" : "save them with numpy.save, which keeps their type");
  }
}

/// For a file that has a header or an index. A width that agrees with it is no contradiction.
Shard described_shard(const File& file, DataFormat own, DataFormat asked) {
  Shard shard = own == DataFormat::npy    ? npy_shard(file)
                : own == DataFormat::llmc ? llmc_shard(file)
                                          : megatron_shard(file);
  const int64_t asked_bytes = asked == DataFormat::uint16 ? 2 : asked == DataFormat::uint32 ? 4 : 0;
  if (asked == DataFormat::automatic || asked == own || asked_bytes == shard.token_bytes) return shard;
  refuse("{}: has {}, with tokens of {} bits, and data.format says {}; set it to auto", file.path().string(),
         own == DataFormat::npy    ? "a .npy header at byte 0"
         : own == DataFormat::llmc ? "an llm.c header at byte 0"
                                   : "a Megatron index beside it",
         8 * shard.token_bytes, kDataFormatNames.at(static_cast<size_t>(asked)));
}

Shard text_shard(const File& file, std::string_view start, bool skips_mark, TokenCache* cache) {
  if (file.path().extension() == ".bin" || start.find('\0') != std::string_view::npos) {
    refuse(
        "{}: is not UTF-8 text, and has no header at byte 0 and no .idx beside it; set data.format to uint16 (as "
        "nanoGPT writes), uint32 or text",
        file.path().string());
  }
  if (cache != nullptr) return llmc_shard(File::open(cache->shard_of(file.path())));
  const int64_t mark = skips_mark && start.starts_with("\xef\xbb\xbf") ? 3 : 0;
  return {.path = file.path(), .first_byte = mark, .tokens = file.size() - mark, .is_text_by_default = true};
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

std::set<Path> files_still_there(const std::vector<std::string>& patterns) {
  std::set<Path> files;
  for (const std::string& pattern : patterns) {
    try {
      for (const Path& path : list_data_files({pattern})) {
        std::error_code gone;
        if (Path real = std::filesystem::canonical(path, gone); !gone) files.insert(std::move(real));
      }
    } catch (const Error&) {
      continue;
    }
  }
  return files;
}

void expect_size(const File& file, int64_t expected, std::string_view promise) {
  if (file.size() == expected) return;
  refuse("{}: {} at byte {}, but {} ends at byte {}", file.path().string(),
         file.size() < expected ? "is cut short" : "ends", file.size(), promise, expected);
}

Shard examine_shard(const Path& path, const DataConfig& data, TokenCache* cache) {
  const File file = File::open(path);
  const DataFormat format = data.format;
  const bool checks = !data.trusts_format, is_auto = format == DataFormat::automatic;
  std::string start(std::min<int64_t>(file.size(), 4096), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  if (has_llmc_magic(file)) return described_shard(file, DataFormat::llmc, format);
  if (start.starts_with(kNpyMagic) && (checks || is_auto)) return described_shard(file, DataFormat::npy, format);
  if (has_index(path) && (checks || is_auto)) return described_shard(file, DataFormat::megatron, format);
  if (is_auto && cache != nullptr && path.extension() == ".gz") return llmc_shard(File::open(cache->shard_of(path)));
  if (checks) refuse_containers(path, start);
  if (is_auto) return text_shard(file, start, checks, cache);
  if (format == DataFormat::text) return headerless_shard(file, 1);
  if (format != DataFormat::uint16 && format != DataFormat::uint32) return described_shard(file, format, format);
  if (checks) check_width(path, start, format == DataFormat::uint16 ? 2 : 4);
  return headerless_shard(file, format == DataFormat::uint16 ? 2 : 4);
}

}  // namespace lockstep
