// How our parameters map onto the tensors of a Hugging Face model.
#pragma once

#include "model/architecture.h"

namespace lockstep {

/// Some rows of one of our parameters, under the name that transformers has for them.
struct HubTensor {
  std::string name;
  Parameter parameter;
  int64_t first_row = 0;
  int64_t rows = 0;
  /// GPT-2 stores its layers' matrices as [inputs, outputs].
  bool transposed = false;

  std::vector<int64_t> shape() const;
  /// Where it lies in the flat parameter space. For a vector, its rows are its elements.
  int64_t offset() const { return parameter.offset + first_row * (parameter.is_matrix ? parameter.columns : 1); }
  int64_t size() const { return rows * (parameter.is_matrix ? parameter.columns : 1); }
  /// All its values, from its own order to that of the flat parameter space, or back.
  std::vector<float> reordered(std::vector<float> values, bool to_ours) const;
};

constexpr std::string_view kHubHeadName = "lm_head.weight";

/// What stands before every name but the head's. A model that was saved without its head has no prefix.
std::string hub_prefix(Family family);
/// In the order of their offsets, so the token embedding comes first.
std::vector<HubTensor> hub_tensors(const Architecture& model, const std::string& prefix);
/// Whether a tensor is a mask or a table that older versions of transformers saved, and all rebuild on loading.
bool is_hub_buffer(std::string_view name);

}  // namespace lockstep
