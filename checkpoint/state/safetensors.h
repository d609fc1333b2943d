// Safetensors, the format in which Hugging Face models keep their weights.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "kernels/ops/tensor.h"
#include "kernels/support/file.h"

namespace lockstep {

struct SafeTensor {
  std::string name;
  /// As the format spells it, such as BF16.
  std::string dtype;
  std::vector<int64_t> shape;
  // Where a tensor that is being read lies.
  Path file{};
  int64_t first_byte = 0;
  int64_t bytes = 0;
};

/// Nothing for a dtype that is not F32, BF16 or F16.
std::optional<Type> type_of_dtype(std::string_view dtype);
std::string dtype_of(Type type);

/// The tensors of model.safetensors, or of the shards that model.safetensors.index.json lists. Reads only headers.
std::map<std::string, SafeTensor> list_safetensors(const Path& folder);
/// Exact, for every dtype that we take.
std::vector<float> read_safetensor(const SafeTensor& tensor);
/// As many as `values` has room for, from element `first`.
void read_safetensor(const SafeTensor& tensor, int64_t first, std::span<float> values);

/// Writes one file, which appears whole or not at all. `values` gives each tensor in turn.
void write_safetensors(const Path& path, const std::vector<SafeTensor>& tensors,
                       const std::function<std::vector<float>(size_t index)>& values);

}  // namespace lockstep
