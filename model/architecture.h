// The sizes of a transformer, and where each of its weights lies in the flat parameter space.
#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "kernels/ops/tensor.h"

namespace lockstep {

enum class Family { gpt2, llama, qwen3, qwen2, mistral };
constexpr std::array<const char*, 5> kFamilyNames = {"gpt2", "llama", "qwen3", "qwen2", "mistral"};
/// How the rotations are slowed for a longer context.
enum class RopeScaling { llama3, linear, yarn };
constexpr std::array<const char*, 3> kRopeScalingNames = {"llama3", "linear", "yarn"};

struct Architecture {
  Family family = Family::gpt2;
  int64_t layers = 0;
  int64_t heads = 0;
  int64_t key_heads = 0;
  int64_t head_size = 0;
  int64_t width = 0;
  /// The MLP's inner width.
  int64_t hidden = 0;
  /// The length of a training sequence.
  int64_t context = 0;
  /// The longest sequence that the model can take.
  int64_t positions = 0;
  int64_t vocab = 0;
  bool tied = true;
  double dropout = 0;
  double norm_epsilon = 1e-5;
  double rope_theta = 10000;
  // A factor of 1 turns the scaling off. Unless it is linear, it spares what turns `rope_high_frequency` times or more
  // in the original context, and takes fully what turns `rope_low_frequency` times or less.
  RopeScaling rope_scaling = RopeScaling::llama3;
  double rope_factor = 1;
  double rope_low_frequency = 1;
  double rope_high_frequency = 4;
  int64_t rope_original_context = 8192;
  /// For YaRN: what queries and keys are multiplied by, with 0 for the paper's, and whether its ramp ends on whole
  /// pairs.
  double rope_attention_factor = 0;
  bool rope_truncate = true;
  /// If not 0, the published model attends only so far back. We do not, so `positions` is no more than this.
  int64_t sliding_window = 0;
  /// If not -1, a token whose embedding gets no gradient from being looked up, as with PyTorch's padding_idx.
  int64_t padding_token = -1;

  int64_t query_width() const { return heads * head_size; }
  int64_t key_width() const { return key_heads * head_size; }

  // What sets the families apart.
  bool has_biases() const { return family == Family::gpt2; }
  bool has_qkv_bias() const { return has_biases() || family == Family::qwen2; }
  bool centers_norms() const { return family == Family::gpt2; }
  bool rotates() const { return family != Family::gpt2; }
  bool gates_mlp() const { return family != Family::gpt2; }
  bool norms_heads() const { return family == Family::qwen3; }
};

/// Such as "1024 positions", with the reason if the published model has more.
std::string describe_positions(const Architecture& model);

struct Parameter {
  /// A layer's number, `embed` or `head`.
  std::string place;
  /// Such as mlp.up.weight.
  std::string role;
  /// Matrices are [outputs, inputs], and vectors have one row.
  int64_t rows = 0;
  int64_t columns = 0;
  bool is_matrix = false;
  /// Of the initial values.
  double mean = 0;
  double deviation = 0;
  int64_t offset = 0;
  /// Its position in the layout.
  int64_t index = 0;

  /// Such as layer.1.mlp.up.weight or embed.tokens.
  std::string name() const;
  int64_t size() const { return rows * columns; }
  /// This parameter's part of a flat tensor.
  Tensor in(const Tensor& flat) const { return flat.column_range(offset, size()).reshaped(rows, columns); }
};

/// The matrices come first and nothing is padded, so the weights that decay are a prefix.
class Layout {
 public:
  explicit Layout(const Architecture& model);

  const std::vector<Parameter>& parameters() const { return parameters_; }
  /// Null if this family has no such parameter.
  const Parameter* find(const std::string& place, const std::string& role) const;
  /// The one that has this element of the flat parameter space.
  const Parameter& at(int64_t index) const;
  int64_t size() const { return size_; }
  int64_t decayed() const { return decayed_; }

 private:
  std::vector<Parameter> parameters_;
  std::map<std::pair<std::string, std::string>, size_t> by_name_;
  int64_t size_ = 0;
  int64_t decayed_ = 0;
};

/// GPT-2's initialisation, for every family. `values` gets the parameter's from its element `first` on.
void initialize_parameter(const Parameter& parameter, uint64_t seed, int64_t first, std::span<float> values);
/// The same for a range of the flat parameter space.
inline void initialize_weights(const Layout& layout, uint64_t seed, std::span<float> weights, int64_t first = 0) {
  for (int64_t done = 0; done < std::ssize(weights);) {
    const Parameter& p = layout.at(first + done);
    const int64_t count = std::min(p.offset + p.size() - first, std::ssize(weights)) - done;
    initialize_parameter(p, seed, first + done - p.offset, weights.subspan(done, count));
    done += count;
  }
}

/// The angles of positions 0 to `length` - 1, as a Rope op takes them.
std::vector<float> rope_angles(const Architecture& model, int64_t length);

}  // namespace lockstep
