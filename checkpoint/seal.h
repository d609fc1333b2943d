// A hash of a whole HDF5 file, kept in its user block. HDF5 checks little of its own metadata and can crash on a
// damaged file, so the seal is checked before the library sees one.
#pragma once

#include "kernels/support/file.h"

namespace lockstep {

constexpr int64_t kSealBytes = 512;

/// Seals and syncs a finished file.
void seal(const Path& path);
/// Fails as `damaged`, naming the file, unless every byte is as it was sealed.
void check_seal(const Path& path);

}  // namespace lockstep
