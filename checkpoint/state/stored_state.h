// Where in a checkpoint's files each range of its state lies. With this, any rank reads a range without HDF5.
#pragma once

#include <array>

#include "checkpoint/state/state.h"
#include "kernels/support/file.h"

namespace lockstep {

/// A span of the parameters that lies in one piece in one file, for each part of the state.
struct Extent {
  Span span;
  int64_t file = 0;
  std::array<int64_t, HostState::kParts> first_bytes{};
  std::array<Digest, HostState::kParts> digests{};

  bool operator==(const Extent&) const = default;
  auto fields() { return std::tie(span, file, first_bytes, digests); }
};

struct StoredState {
  /// The checkpoint's path, for messages.
  std::string name;
  StateScalars scalars;
  std::vector<std::string> files{};
  /// In order, with no gap.
  std::vector<Extent> extents{};

  int64_t parameters() const { return extents.empty() ? 0 : extents.back().span.end(); }
  /// What the extents say that it is.
  Digest digest() const;
  /// Of the master weights alone.
  Digest weights_digest() const;
  /// It keeps a copy of all this. If it `holds_files`, and they are at most 256, a running job may prune them
  /// meanwhile.
  StateSource source(bool holds_files = false) const;
  /// Fails as `damaged` unless the values have their digests.
  void check_values() const;
  auto fields() { return std::tie(name, scalars, files, extents); }
};

}  // namespace lockstep
