// A hash of a whole HDF5 file, kept in its user block. HDF5 checks little of its own metadata and can crash on a
// damaged file, so the seal is checked before the library sees one.
#pragma once

#include <functional>

#include "kernels/support/file.h"

namespace lockstep {

constexpr int64_t kSealBytes = 512;

/// Of the bytes from `first` on.
uint64_t hash_file(const File& file, int64_t first);
/// Seals and syncs a finished file.
void seal(const Path& path);
/// Has `write` make a temporary file, and seals it and gives it the name `path`, or else removes it.
void write_sealed(const Path& path, const std::function<void(const Path&)>& write);
/// Fails as `damaged`, naming the file, unless every byte is as it was sealed.
void check_seal(const Path& path);

}  // namespace lockstep
