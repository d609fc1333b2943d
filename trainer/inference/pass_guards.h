// What is measured around the ops of a pass: each row's digests and sizes, and ops that are computed twice.
#pragma once

#include "kernels/numbers/digest.h"
#include "trainer/inference/decoder.h"

namespace lockstep {

/// Is shown each `forward` op, by its number, once it has run.
using OpWatcher = std::function<void(size_t number, const Op& op)>;

struct PassOptions {
  bool op_digests = false;
  /// Each output row's sum of squares.
  bool sizes = false;
  /// Globs over the addresses of ops to compute twice, and the names of parameters to hold twice.
  std::vector<std::string> protect{};
};

/// What a pass measured of some rows of one op's output.
struct RowReadings {
  std::span<const Digest> digests;
  /// Of the first execution, if there were two.
  std::span<const Digest> earlier;
  /// The sum and the sum of squares of each.
  std::span<const double> moments;
};

class PassGuards {
 public:
  /// Refuses a glob that protects nothing.
  PassGuards(const Architecture& model, Backend& backend, const Tensor& weights, const Decoder& decoder, int64_t rows,
             PassOptions options);

  /// The `forward` ops, which are numbered in this order.
  const std::vector<const Op*>& ops() const { return ops_; }
  /// The share of a pass's arithmetic that is done twice.
  double duplicated_share() const { return duplicated_share_; }
  /// Must follow any change of the weights.
  void copy_parameters();

  void run(std::span<const Op> pass, const OpWatcher& watch);
  /// Of the last pass. `first` counts outputs for the op that makes the logits, and otherwise rows.
  RowReadings readings(size_t number, int64_t first, int64_t count) const;

 private:
  void choose_protected(const Architecture& model, const Tensor& weights);
  void measure(const Op& op, const Tensor& table, size_t number);
  Op reading_copies(Op op) const;

  Backend& backend_;
  const Decoder& decoder_;
  PassOptions options_;
  std::vector<const Op*> ops_;
  std::vector<bool> is_duplicated_;
  double duplicated_share_ = 0;
  Buffers buffers_;
  /// Each protected parameter and its copy.
  std::vector<std::pair<Tensor, Tensor>> copies_;
  /// A row for each op.
  Tensor digests_, earlier_, moments_;
  int64_t rows_ = 0;
  std::vector<Digest> read_digests_, read_earlier_;
  std::vector<double> read_moments_;
};

/// An estimate of the time that an op takes, in multiply-adds.
double work_of(const Op& op);
/// Whether `op` reads a part of `parameter`.
bool reads(const Op& op, const Tensor& parameter);

}  // namespace lockstep
