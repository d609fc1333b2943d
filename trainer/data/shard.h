// Finding the tokens in one file, whatever its format.
#pragma once

#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep {

class TokenCache;

/// Tokens of `token_bytes` each, from `first_byte` on.
struct Shard {
  Path path;
  int64_t first_byte = 0;
  int64_t tokens = 0;
  int64_t token_bytes = 1;
  bool is_signed = false;
  bool is_big_endian = false;
  /// It is text whose format was not given, and there was no tokenizer to read it with.
  bool is_text_by_default = false;
};

/// Expands globs, in byte order of their matches. A Megatron pair counts once, whether named by .bin, .idx or prefix.
std::vector<Path> list_data_files(const std::vector<std::string>& patterns);
/// The same as real paths, passing over a pattern that matches nothing.
std::set<Path> files_still_there(const std::vector<std::string>& patterns);

/// Reads only the file's beginning. What that says of the file wins. Refuses a `data.format` that contradicts it, a
/// file that is cut short, and one whose format would have to be guessed. With a `cache`, text whose format is not
/// given is read in its tokenizer's tokens.
Shard examine_shard(const Path& path, const DataConfig& data, TokenCache* cache = nullptr);

/// Refuses a file of another size. `promise` names what should end there.
void expect_size(const File& file, int64_t expected, std::string_view promise);

}  // namespace lockstep
