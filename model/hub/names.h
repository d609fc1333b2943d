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
  /// `weights` is the flat parameter space, and `values` are in the tensor's own order.
  void copy_in(std::span<const float> values, std::span<float> weights) const;
  std::vector<float> copy_out(std::span<const float> weights) const;
};

constexpr std::string_view kHubHeadName = "lm_head.weight";

/// What stands before every name but the head's. A model that was saved without its head has no prefix.
std::string hub_prefix(Family family);
/// The token embedding comes first.
std::vector<HubTensor> hub_tensors(const Architecture& model, const std::string& prefix);
/// Whether a tensor is a mask or a table that older versions of transformers saved, and all rebuild on loading.
bool is_hub_buffer(std::string_view name);

}  // namespace lockstep
