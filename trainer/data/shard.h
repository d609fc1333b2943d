// Finding the tokens in one file, whatever its format.
#pragma once

#include "kernels/support/file.h"
#include "trainer/config/config.h"

namespace lockstep {

/// Little-endian tokens of `token_bytes` each, from `first_byte` on.
struct Shard {
  Path path;
  int64_t first_byte = 0;
  int64_t tokens = 0;
  int64_t token_bytes = 1;
  bool is_signed = false;
};

/// Expands globs, in byte order of their matches. A Megatron pair counts once, whether named by .bin, .idx or prefix.
std::vector<Path> list_data_files(const std::vector<std::string>& patterns);

/// Reads only headers. Refuses a file that is cut short, or whose format would have to be guessed.
/// With a `tokenizer`, text whose format is not given is read in its tokens.
Shard examine_shard(const Path& path, DataFormat format, const Path& tokenizer = {});

}  // namespace lockstep
